"""A workspace's working days and hours, and spans of time that count only those."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, PlainSerializer, PlainValidator, WithJsonSchema

from core import durations
from core.validation import parse_time
from workspaces.models import Workspace

MOST_WORKING_DAYS = 1_000
_WRITTEN = re.compile(r"([0-9]{1,12})(?:w([dh])| working (?:(d)ay|(h)our)s?)")
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class WorkingTime:
    number: int
    unit: str

    def __str__(self) -> str:
        return f"{self.number}w{self.unit}"


Moment = datetime | timedelta | WorkingTime


def parse_moment(value: object) -> Moment:
    if isinstance(value, timedelta | WorkingTime):
        return value
    if isinstance(value, datetime) or (isinstance(value, str) and re.match(r"[0-9]{4}(-|[0-9]{4}T)", value)):
        return parse_time(value)
    if isinstance(value, str) and durations.PATTERN.fullmatch(value):
        return durations.parse(value)
    if isinstance(value, str) and (match := _WRITTEN.fullmatch(value)):
        if int(match[1]) > MOST_WORKING_DAYS:
            raise ValueError(f"Use at most {MOST_WORKING_DAYS:,} working days or hours.")
        return WorkingTime(int(match[1]), match[2] or match[3] or match[4])
    raise ValueError(
        f"Write a duration, such as {durations.EXAMPLES}; working days or hours, such as 3wd or 4wh; or an ISO 8601"
        " time with a zone, such as 2030-01-31T09:00:00Z."
    )


def spell_moment(moment: Moment) -> str:
    if isinstance(moment, datetime):
        return moment.isoformat()
    return durations.spell(moment) if isinstance(moment, timedelta) else str(moment)


def _written_as(*patterns: str, described: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": f"^({'|'.join(patterns)})$", "description": described})


_SPANS = (durations.PATTERN.pattern, _WRITTEN.pattern)
When = Annotated[
    Moment,
    PlainValidator(parse_moment),
    PlainSerializer(spell_moment),
    _written_as(
        *_SPANS,
        "[0-9]{4}-?[0-9]{2}-?[0-9]{2}.+",
        described="A duration such as 2h, working time such as 3wd, or a time.",
    ),
]


def _from_now(moment: Moment) -> Moment:
    if isinstance(moment, datetime):
        raise ValueError("Write how long, such as 4h or 2wd, and not a date.")
    return moment


Span = Annotated[
    When,
    AfterValidator(_from_now),
    _written_as(*_SPANS, described="A duration such as 2h, or working time such as 3wd."),
]


class Calendar:
    """Counts by the clock on the wall. Hours that end before they start run past midnight."""

    def __init__(self, workspace: Workspace) -> None:
        self.zone = ZoneInfo(workspace.time_zone)
        self.days = set(workspace.working_days) or set(range(1, 8))
        self.holidays = set(workspace.holidays)
        self.starts = workspace.work_starts
        starts, ends = (timedelta(hours=time.hour, minutes=time.minute) for time in (self.starts, workspace.work_ends))
        self.day_length = (ends - starts) % _DAY or _DAY

    def _shifts(self, after: datetime) -> Iterator[tuple[datetime, datetime]]:
        local = after.astimezone(self.zone)
        day = local.date() - _DAY
        while True:
            if day.isoweekday() in self.days and day not in self.holidays:
                start = datetime.combine(day, self.starts, self.zone)
                if (end := start + self.day_length) > local:
                    yield max(start, local), end
            day += _DAY

    def opening(self, at: datetime) -> datetime:
        """The first working moment from `at` on."""
        return max(at, next(self._shifts(at))[0].astimezone(UTC))

    def after(self, at: datetime, span: WorkingTime) -> datetime:
        left = span.number * (self.day_length if span.unit == "d" else timedelta(hours=1))
        shifts = self._shifts(at)
        start, end = next(shifts)
        while left > end - start:
            left -= end - start
            start, end = next(shifts)
        return max(at, (start + left).astimezone(UTC))
