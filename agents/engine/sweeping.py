"""Duties of the clock. Each is bounded, safe on any number of hosts at once, and steps past a bad row."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.engine import signaling, turns, waking
from agents.engine.ledger import Ledger
from agents.engine.losing import expire
from agents.models import Run, RunStatus
from agents.specs import DISPATCHED
from core import clock, db, pulses
from queues.models import Case
from queues.vocabulary import Status, WokenBy

logger = logging.getLogger(__name__)

BATCH = 500
SECONDS_PER_DUTY = 1.0
LONGEST_GRACE = timedelta(minutes=2)


def work_through(due: QuerySet[Any, Any], case_field: str, act: Callable[[Sequence[UUID]], None]) -> None:
    deadline = time.monotonic() + SECONDS_PER_DUTY
    bad: list[UUID] = []

    def attempt(case_ids: Sequence[UUID]) -> None:
        try:
            act(case_ids)
        except Exception as error:
            if db.is_outage(error):
                raise
            if len(case_ids) == 1:
                logger.exception("A sweep stepped past case %s", case_ids[0])
                bad.append(case_ids[0])
            else:
                attempt(case_ids[: len(case_ids) // 2])
                attempt(case_ids[len(case_ids) // 2 :])

    while case_ids := list(due.exclude(**{f"{case_field}__in": bad})[:BATCH]):
        attempt(case_ids)
        if len(case_ids) < BATCH or time.monotonic() > deadline:
            return


@db.atomic
def _wake(case_ids: Sequence[UUID]) -> None:
    ledger = Ledger()
    ledger.lock(case_ids, skip_locked=True)
    for case in ledger.cases.values():
        if case.postponed_until is not None and case.postponed_until <= ledger.now:
            waking.wake(ledger, case, WokenBy.TIME)
    ledger.save()


def wake_due_cases() -> None:
    due = Case.objects.filter(status=Status.POSTPONED, postponed_until__lte=clock.now())
    work_through(due.order_by("postponed_until").values_list("id", flat=True), "id", _wake)
    watched = Case.objects.filter(watched_by__isnull=False, closed_at__isnull=False)
    work_through(watched.values_list("watched_by", flat=True), "watched_by", waking.look_in_on_children)
    signaling.forget_early_signals()
    turns.follow_changed_fields()


def expire_leases() -> None:
    """A lease is held against a run only once it could have been renewed for a whole lease, or two minutes.

    Workers and people renew through the web processes. The others need only the database, as the dispatcher does.
    The web processes turn a suspended workspace away, so lifting the suspension renews its leases.
    """
    uptimes = pulses.uptimes()
    had_time = Q(pk__in=[])
    dispatched = Q(revision__kind__in=DISPATCHED)
    let_in = ~dispatched & Q(agent__workspace__suspended_at=None)
    for role, kinds in ((pulses.Role.WEB, let_in), (pulses.Role.DISPATCHER, dispatched)):
        if (uptime := uptimes.get(role)) is not None:
            had_time |= kinds if uptime >= LONGEST_GRACE else kinds & Q(lease__lte=uptime)
    expired = Run.objects.filter(had_time, status=RunStatus.RUNNING, lease_expires_at__lt=clock.now())
    work_through(expired.values_list("case_id", flat=True), "case_id", expire)
