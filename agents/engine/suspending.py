"""A run that waits on people: it gives up its slot and lease, and gets in line again when its request closes."""

from typing import Any
from uuid import UUID

from agents.engine.correcting import correctors
from agents.engine.ledger import Ledger, announce_inbox
from agents.engine.state import CaseState, Hold
from agents.grants import Policy
from agents.models import Agent, Assignment, Request, RunStatus
from core.jsontext import JsonObject
from queues.models import Queue
from queues.vocabulary import EventType, Status
from workspaces.actor import Actor
from workspaces.roles import ANSWERING_ROLES, Role

ADMINS = (f"role:{Role.OWNER}", f"role:{Role.ADMIN}")


def record_on_timeline(
    ledger: Ledger, request: Request, type: EventType, detail: JsonObject | None = None, by: Hold | Actor | None = None
) -> None:
    about = {"request": request.id, "kind": request.kind, "title": request.title}
    ledger.record(ledger.cases[request.case_id], type, about | (detail or {}), by)
    announce_inbox(request.workspace_id)


def queue_owner(queue_id: UUID) -> list[str]:
    email = Queue.with_inputs.values_list("owner__email", flat=True).get(id=queue_id)
    return [f"user:{email}" if email else f"role:{Role.OWNER}"]


def home_queue(producer_id: UUID) -> UUID:
    """The queue that it fills, whose owner hears of its runs. Of several, a restricted one comes first."""
    filled = Assignment.objects.filter(agent_id=producer_id, role=Assignment.Role.PRODUCER)
    return filled.order_by("-queue__restricted", "id").values_list("queue_id", flat=True).first() or producer_id


def producer_owners(producer_id: UUID) -> list[str]:
    """A restricted agent may be hidden from the queue's owner, so its runs go to the admins too."""
    restricted = Agent.objects.filter(id=producer_id, restricted=True).exists()
    return list(dict.fromkeys([*queue_owner(home_queue(producer_id)), *(ADMINS if restricted else ())]))


def address(ledger: Ledger, request: Request, policy: Policy, raised_by: UUID | None = None) -> None:
    request.policy = policy.stored()
    if policy.exclude_submitter:
        ledger.read_contents([request.case_id])
        barred = {ledger.contents[request.case_id].submitter_id, raised_by, *request.excluded_user_ids}
        request.excluded_user_ids = [user_id for user_id in barred | correctors(request.case_id) if user_id]
    is_input = ledger.cases[request.case_id].is_input
    request.addressees = policy.addressees() or (
        producer_owners(request.agent_id) if is_input else queue_owner(request.queue_id)
    )
    if not policy.addressees() and (policy.exclude_submitter or policy.approvals > 1):
        # The queue's owner may not be able to settle it alone.
        request.addressees = [f"role:{role}" for role in ANSWERING_ROLES]


def open_request(
    ledger: Ledger, case: CaseState, hold: Hold, policy: Policy, *, raised_by: UUID | None = None, **fields: Any
) -> Request:
    remind_after = policy.deadline / 2 if policy.remind_after is None else min(policy.remind_after, policy.deadline)
    request = Request(
        workspace_id=case.workspace_id,
        case_id=case.id,
        queue_id=home_queue(case.queue_id) if case.is_input else case.queue_id,
        agent_id=hold.setup.agent_id,
        run_id=hold.run_id,
        deadline_at=ledger.now + policy.deadline,
        chase_at=ledger.now + remind_after,
        **fields,
    )
    address(ledger, request, policy, raised_by)
    request.save()
    detail = {"arguments": request.arguments, "reasons": list(request.reasons.values()), "to": request.addressees}
    record_on_timeline(ledger, request, EventType.REQUEST_OPENED, detail, hold)
    ledger.pause_run(case, RunStatus.WAITING)
    return request


def close_request(
    ledger: Ledger, request: Request, status: Request.Status, answer: str, by: Actor | None = None
) -> None:
    request.status, request.answer, request.answered_by = status, answer, by.name if by else ""
    request.closed_at, request.chase_at = ledger.now, None
    request.save()
    detail = {"status": status, "answer": answer, "arguments": request.arguments, "edited": request.version > 1}
    record_on_timeline(ledger, request, EventType.REQUEST_CLOSED, detail, by)
    ledger.pause_run(ledger.cases[request.case_id], RunStatus.READY)


def withdraw_open_request(ledger: Ledger, case: CaseState, why: str) -> None:
    if case.status == Status.NEEDS_INPUT:
        request = Request.objects.get(case_id=case.id, status=Request.Status.OPEN)
        close_request(ledger, request, Request.Status.WITHDRAWN, why)
