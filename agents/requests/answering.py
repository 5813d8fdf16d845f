from typing import Annotated, Literal

from agents.connections.checking import argument_faults
from agents.engine.endings import end_as_decided
from agents.engine.ledger import Ledger
from agents.engine.suspending import close_request, record_on_timeline
from agents.grants import Policy
from agents.models import Decision, Request
from agents.requests.audience import seat_for
from core import db, jsontext
from core.errors import Conflict, Invalid
from core.text import suggest
from core.validation import FILLED, Input, Note
from queues.data import Data
from queues.vocabulary import EventType
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission


class Answer(Input):
    decision: Literal["approve", "reject", "done"] | None = None
    comment: Note | None = None
    # Approves these in place of the request's, by top-level field.
    arguments: Data | None = None
    answer: Annotated[Note, FILLED] | None = None
    # The version that the person saw. Needed once the request has been edited.
    version: int | None = None


def _check_shape(request: Request, answer: Answer) -> None:
    needed, unwanted = (
        ("decision", ["answer"]) if request.kind == Request.Kind.APPROVAL else ("answer", ["decision", "arguments"])
    )
    for field in unwanted:
        if getattr(answer, field) is not None:
            raise Invalid.field(field, f'This {request.kind} takes "{needed}", not "{field}".')
    if getattr(answer, needed) is None:
        raise Invalid.field(needed, "This is required.")
    if request.choices and answer.answer not in request.choices:
        raise Invalid.field(
            "answer", f"This is not one of the choices. {suggest(answer.answer or '', request.choices)}"
        )
    if answer.arguments is not None and answer.decision != "approve":
        raise Invalid.field("arguments", "An edit goes with approving.")
    if answer.arguments and request.ending is not None:
        raise Invalid.field("arguments", "This cannot be edited. To leave a case out, cancel it before approving.")
    if answer.decision == "done" and not request.is_repeat:
        raise Invalid.field("decision", '"done" is only for a call that may have been made already.')


def _edit(request: Request, answer: Answer) -> bool:
    """Whether the answer changes the arguments, which voids earlier approvals."""
    edited = request.arguments | (answer.arguments or {})
    changed = [
        field
        for field, value in edited.items()
        if field not in request.arguments or jsontext.encode(value) != jsontext.encode(request.arguments[field])
    ]
    if not changed:
        return False
    faults = argument_faults(request.schema, edited) | {
        field: ["This is fixed by the case, and cannot be edited."] for field in changed if field in request.pinned
    }
    if faults:
        raise Invalid({f"arguments.{field}": messages for field, messages in faults.items()})
    request.arguments = edited
    request.version += 1
    return True


def _refuse_if_stale(request: Request, answer: Answer) -> None:
    if request.status != Request.Status.OPEN:
        by = f" by {request.answered_by}" if request.answered_by else ""
        said = f": {request.answer}" if request.answer else "."
        raise Conflict(f"This request was already {request.status}{by}{said}", code="already_answered")
    if (answer.version or 1) != request.version and answer.decision != "reject":
        raise Conflict(
            f'This request was edited. Look at it again, then answer with "version": {request.version}.',
            code="request_changed",
        )


@db.atomic
def answer_request(*, actor: Actor, request: Request, answer: Answer) -> Request:
    actor.require(Permission.ANSWER, request)
    ledger = Ledger()
    ledger.lock([request.case_id])
    ledger.read_contents([request.case_id])
    request = Request.objects.get(id=request.id)
    _refuse_if_stale(request, answer)
    _check_shape(request, answer)
    seat_for(actor, request)
    content = ledger.contents[request.case_id]
    shown = {
        field: getattr(request, field) for field in ("title", "reasons", "connection", "tool", "arguments", "choices")
    }
    shown["case"] = {"title": content.title, "data": content.data()}
    edited = _edit(request, answer)
    earlier = list(request.decisions.filter(version=request.version)) if answer.decision == "approve" else []
    seat = seat_for(actor, request, taken=[user for each in earlier for user in (each.user_id, each.seat_user_id)])
    said = answer.answer or answer.comment or ("It was done already." if answer.decision == "done" else "")
    assert actor.user_id
    Decision.objects.create(
        workspace=actor.workspace,
        request=request,
        version=request.version,
        user_id=actor.user_id,
        seat_user_id=seat.user_id,
        actor=actor.name if seat.user_id == actor.user_id else f"{actor.name}, for {seat.user}",
        decision=answer.decision or "answer",
        comment=said,
        shown=shown | ({"edited_to": request.arguments} if edited else {}),
    )
    after = {"decision": answer.decision or "answer", "comment": said, "arguments": request.arguments}
    audit.record(
        actor, "request.answered", request.id, request.title, before={"arguments": shown["arguments"]}, after=after
    )
    if answer.decision == "approve" and len(earlier) + 1 < Policy.model_validate(request.policy).approvals:
        request.save()
        detail = {"answer": said, "arguments": request.arguments, "edited": edited}
        record_on_timeline(ledger, request, EventType.REQUEST_DECIDED, detail, actor)
    else:
        outcomes = {
            "approve": Request.Status.APPROVED,
            "reject": Request.Status.REJECTED,
            "done": Request.Status.ANSWERED,
            None: Request.Status.ANSWERED,
        }
        close_request(ledger, request, outcomes[answer.decision], said, actor)
        if request.ending is not None:
            end_as_decided(ledger, request, actor)
    ledger.save()
    return request
