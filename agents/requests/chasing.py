"""Requests that nobody answers: first a reminder, then an escalation. A deadline never decides anything."""

from collections.abc import Sequence
from uuid import UUID

from agents.engine.ledger import Ledger
from agents.engine.suspending import ADMINS, queue_owner, record_on_timeline
from agents.engine.sweeping import work_through
from agents.grants import Policy
from agents.models import Request
from core import clock, db
from queues.vocabulary import EventType
from workspaces.models import Workspace


@db.atomic
def _chase(case_ids: Sequence[UUID]) -> None:
    ledger = Ledger()
    ledger.lock(case_ids, skip_locked=True)
    for request in Request.objects.filter(case_id__in=ledger.cases, chase_at__lte=ledger.now):
        if request.deadline_at > ledger.now:
            request.chase_at = request.deadline_at
            record_on_timeline(ledger, request, EventType.REQUEST_REMINDED, {"to": request.addressees})
        else:
            # Only those whom the policy names gain a say. Otherwise the queue's owner and the admins are told.
            audience = Policy.model_validate(request.policy).escalate_to
            added = audience.addressees() if audience else []
            request.addressees = list(dict.fromkeys([*request.addressees, *added]))
            request.chase_at, request.escalated_at = None, ledger.now
            record_on_timeline(
                ledger, request, EventType.REQUEST_ESCALATED, {"to": added or [*queue_owner(request.queue_id), *ADMINS]}
            )
        request.save()
    ledger.save()


def chase_requests() -> None:
    suspended = Workspace.objects.exclude(suspended_at=None)
    due = Request.objects.filter(chase_at__lte=clock.now()).exclude(workspace_id__in=suspended).order_by("chase_at")
    work_through(due.values_list("case_id", flat=True), "case_id", _chase)
