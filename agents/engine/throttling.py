"""When an agent may start runs: its rate limit and its working hours. Its cases simply stay pending meanwhile."""

import threading
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import connection

from agents.engine.ledger import announce_lanes
from agents.models import Agent, Starts
from agents.setups import Setup
from queues.working_time import Calendar
from workspaces.models import Workspace

# Whoever claims looks again this often anyway, and so sees a change to the working hours.
LONGEST_REST = timedelta(seconds=5)
SHORTEST_REST = timedelta(milliseconds=50)

_alarms: dict[UUID, threading.Timer] = {}


class Allowance(NamedTuple):
    """`runs` may start now, and None means any number. If none may, one can at `opens_at`."""

    runs: int | None
    opens_at: datetime | None = None
    out_of_hours: bool = False


def is_throttled(setup: Setup) -> bool:
    return setup.spec.rate_limit is not None or setup.spec.working_hours_only


def allowance(setup: Setup, now: datetime) -> Allowance:
    """Exact under the agent's lock, if `now` was read under it too."""
    if setup.spec.working_hours_only:
        opening = Calendar(Workspace.objects.get(id=setup.workspace_id)).opening(now)
        if opening > now:
            return Allowance(0, opening, out_of_hours=True)
    if (limit := setup.spec.rate_limit) is None:
        return Allowance(None)
    window = Starts.objects.filter(agent_id=setup.agent_id, at__gt=now - limit.per).order_by("at", "total")
    if (first := window.first()) is None or (last := window.last()) is None:
        return Allowance(limit.runs)
    if (left := limit.runs - (last.total - first.total + first.runs)) > 0:
        return Allowance(left)
    return Allowance(0, window.filter(total__gt=last.total - limit.runs)[0].at + limit.per)


def count_starts(setup: Setup, now: datetime, runs: int) -> None:
    if runs and (limit := setup.spec.rate_limit):
        starts = Starts.objects.filter(agent_id=setup.agent_id)
        total = starts.order_by("-total").values_list("total", flat=True).first() or 0
        starts.filter(at__lte=now - limit.per).delete()
        Starts.objects.create(
            workspace_id=setup.workspace_id, agent_id=setup.agent_id, total=total + runs, runs=runs, at=now
        )


def rest(agent_id: UUID, now: datetime, until: datetime) -> None:
    """Spare the dispatcher from asking meanwhile, and then tell it and any waiting claims."""
    Agent.objects.filter(id=agent_id).update(not_before=min(until, now + LONGEST_REST))
    alarm = _alarms.get(agent_id)
    if until <= now + LONGEST_REST and not (alarm and alarm.is_alive()):
        alarm = _alarms[agent_id] = threading.Timer(max(until - now, SHORTEST_REST).total_seconds(), _ring, [agent_id])
        alarm.daemon = True
        alarm.start()


def _ring(agent_id: UUID) -> None:
    _alarms.pop(agent_id, None)
    announce_lanes({agent_id})
    connection.close()
