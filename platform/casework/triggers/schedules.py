"""Firing the schedules that are due. A tick's run and the move to the next tick commit together."""

import logging
import time
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from agents.engine.producing import producer_is_busy
from agents.models import Agent
from casework.triggers.acting import Result, act, scope_of
from casework.triggers.alerting import alert, alert_if_stuck
from casework.triggers.models import Outcome, Trigger
from casework.triggers.specs import Schedule
from casework.triggers.starting import check_producer
from core import clock, db
from core.errors import Problem
from workspaces.actor import Actor
from workspaces.roles import Permission

logger = logging.getLogger(__name__)

PER_PASS = 500
PASS_SECONDS = 5
BUSY = Result(Outcome.SKIPPED, "busy", "The agent's last run has not ended.")
PAUSED = Result(Outcome.SKIPPED, "paused", "The agent is paused.")


def due(kind: str) -> QuerySet[Trigger]:
    found = Trigger.objects.filter(kind=kind, next_at__lte=clock.Now(), workspace__suspended_at=None)
    return found.order_by("next_at")


def _start(trigger: Trigger, spec: Schedule, at: datetime, actor: Actor | None = None) -> Result:
    assert trigger.agent
    check_producer(trigger.agent)
    local = at.astimezone(spec.zone)
    tick = {"at": local.isoformat(timespec="seconds"), "date": local.date().isoformat()}
    defaults = {"title": f"{trigger.name}, {local:%Y-%m-%d %H:%M}", "data": {"scheduled_for": tick["at"]}}
    return act(trigger, scope_of(tick=tick), defaults, actor)


def _tick(trigger: Trigger, spec: Schedule, at: datetime) -> Result:
    # Two schedules of one agent, on two hosts, must not both find it idle.
    agent = Agent.objects.select_for_update(no_key=True).get(id=trigger.target.id)
    if agent.paused_at:
        return PAUSED
    if producer_is_busy(agent):
        alert_if_stuck(trigger, agent)
        return BUSY
    return _start(trigger, spec, at)


@db.atomic
def _fire(trigger_id: UUID) -> None:
    locked = due("schedule").select_for_update(no_key=True, of=["self"], skip_locked=True)
    if (trigger := locked.select_related("workspace", "agent").filter(id=trigger_id).first()) is None:
        return
    spec, now, at = trigger.spec, clock.now(), trigger.next_at
    assert isinstance(spec, Schedule)
    assert at
    # After downtime one run stands for all the ticks that were missed, and is told the latest.
    latest = max(at, spec.last_tick(now) or at)
    if latest > at:
        missed = f"Ticks were missed from {at.astimezone(spec.zone):%Y-%m-%d %H:%M %Z} on. Only the latest is made up."
        Result(Outcome.SKIPPED, "missed", missed).record(trigger)
    try:
        with transaction.atomic():
            result = _tick(trigger, spec, latest)
    except Problem as problem:
        result = Result(Outcome.REFUSED, problem.code, problem.detail)
    except db.OUTAGE_ERRORS:
        raise
    except Exception:
        logger.exception("The schedule %s broke", trigger.id)
        result = Result(Outcome.REFUSED, "internal_error", "Casework hit an error of its own. It is in the log.")
    result.record(trigger)
    if result.outcome == Outcome.REFUSED:
        alert(trigger, "trigger.refused", result.detail)
    Trigger.objects.filter(id=trigger.id).update(next_at=next(spec.ticks(now), None))


def fire_due() -> None:
    until = time.monotonic() + PASS_SECONDS
    for trigger_id in due("schedule").values_list("id", flat=True)[:PER_PASS]:
        if time.monotonic() > until:
            return
        _fire(trigger_id)


@db.atomic
def fire_now(*, actor: Actor, trigger: Trigger) -> Result:
    """A run such as the schedule starts, outside its ticks."""
    actor.require(Permission.OPERATE, trigger)
    if not isinstance(spec := trigger.spec, Schedule):
        raise Problem("Only a schedule can be run now.")
    result = _start(trigger, spec, clock.now(), actor)
    result.record(trigger, f"Run now by {actor.name}")
    return result
