"""A dashboard's figures, for some queues over one period."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Literal, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Sum

from agents.models import RunStatus
from casework.oversight.forecasting import forecast
from casework.oversight.lines import OPEN, oldest_open
from core import clock
from core.jsontext import JsonObject
from core.validation import Input
from queues.counts import counts
from queues.models import Queue
from queues.tallies.counting import Measure, seconds_of
from queues.tallies.models import Tally
from queues.vocabulary import CLOSED, Status
from workspaces.actor import Actor


class Period(NamedTuple):
    name: str
    span: str
    points: int


PERIODS = {
    "1h": Period("Last hour", "minute", 60),
    "24h": Period("24 hours", "hour", 24),
    "7d": Period("7 days", "hour", 168),
    "30d": Period("30 days", "day", 30),
}
CHARTED = (Measure.ARRIVED, Measure.REOPENED, Measure.CLOSED)


class PeriodChoice(Input):
    period: Literal["1h", "24h", "7d", "30d"] = "24h"


def _starts(period: Period, now: datetime, zone: ZoneInfo) -> list[datetime]:
    back = range(period.points - 1, -1, -1)
    if period.span == "day":
        today = now.astimezone(zone).date()
        return [datetime.combine(today - timedelta(days=days), time.min, zone).astimezone(UTC) for days in back]
    step = timedelta(**{f"{period.span}s": 1})
    latest = now - (now - datetime.fromtimestamp(0, UTC)) % step
    return [latest - step * steps for steps in back]


def _percentiles(histogram: Mapping[str, float]) -> JsonObject:
    """In seconds."""

    def at(share: float) -> float | None:
        rank = math.ceil(sum(histogram.values()) * share)
        for bucket in sorted(histogram, key=int):
            if (rank := rank - round(histogram[bucket])) <= 0:
                return float(f"{seconds_of(int(bucket)):.3g}")
        return None

    return {"p50": at(0.5), "p95": at(0.95)}


def _share(part: float, whole: float, digits: int = 4) -> float | None:
    return round(part / whole, digits) if whole else None


def _series(
    rows: Collection[tuple[datetime, str, str, float]], starts: Sequence[datetime], backlog: int
) -> list[JsonObject]:
    """The backlog of each point is worked out backwards from today's."""
    points = []
    pending = sorted(rows)
    for start in reversed(starts):
        amounts: Counter[str] = Counter()
        while pending and pending[-1][0] >= start:
            _, measure, part, amount = pending.pop()
            amounts[part or measure] += round(amount)
        shown = {name: amounts[name] for name in (Measure.ARRIVED, Measure.REOPENED, *CLOSED)}
        points.append({"at": start, "backlog": max(0, backlog)} | {str(name): n for name, n in shown.items()})
        backlog += sum(amounts[status] for status in CLOSED) - amounts[Measure.ARRIVED] - amounts[Measure.REOPENED]
    return points[::-1]


def figures(actor: Actor, queues: Sequence[Queue], choice: PeriodChoice) -> JsonObject:
    period, now, ids = PERIODS[choice.period], clock.now(), [queue.id for queue in queues]
    starts = _starts(period, now, ZoneInfo(actor.workspace.time_zone))
    tallies = actor.visible(Tally).filter(queue_id__in=ids, span=period.span, start__gte=starts[0])
    sums: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for measure, part, amount in tallies.values_list("measure", "part").annotate(Sum("amount")):
        sums[measure][part] = amount
    by_status = counts(ids)
    backlog = sum(counted[status] for counted in by_status.values() for status in OPEN)
    charted = tallies.filter(measure__in=CHARTED).values_list("start", "measure", "part").annotate(Sum("amount"))
    closed, runs = sums[Measure.CLOSED], sums[Measure.RUNS]
    finished, all_runs = closed[Status.COMPLETED] + closed[Status.FAILED], sum(runs.values())
    oldest: tuple[UUID, datetime] | None = min(oldest_open(ids).values(), default=None)
    return {
        "period": choice.period,
        "at": now,
        "arrived": round(sums[Measure.ARRIVED][""]),
        "ended": {status.value: round(closed[status]) for status in CLOSED},
        "backlog": backlog,
        "oldest": oldest and {"case": oldest[0], "seconds": round((now - oldest[1]).total_seconds())},
        "wait": _percentiles(sums[Measure.WAITED]),
        "handling": _percentiles(sums[Measure.TOOK]),
        "failure_rate": _share(closed[Status.FAILED], finished),
        "postpone_rate": _share(runs[RunStatus.POSTPONED], all_runs),
        "handover_rate": _share(runs[RunStatus.HANDED_OVER], all_runs),
        "unattended_rate": _share(sums[Measure.UNATTENDED][""], finished),
        "cost_per_case": _share(sums[Measure.DOLLARS][""], finished, 6),
        "forecast": forecast(queues, by_status, now),
        "series": _series(list(charted), starts, backlog),
    }
