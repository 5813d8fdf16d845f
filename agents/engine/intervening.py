"""What a person may do to a case."""

from agents.engine import keys, waking, withholding
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState
from agents.engine.suspending import withdraw_open_request
from agents.models import Call, Run, RunStatus
from core import db
from core.errors import Conflict
from queues.models import Case
from queues.new_cases import key_digest
from queues.vocabulary import CLOSED, Cause, EventType, Status
from workspaces.actor import Actor


def _abandon_requests(ledger: Ledger, case: CaseState, why: str) -> None:
    withdraw_open_request(ledger, case, why)
    Call.objects.filter(case_id=case.id, status=Call.Status.WAITING).update(status=Call.Status.NOT_SENT, error=why)


def close(
    ledger: Ledger, case: CaseState, status: Status, by: Actor, reason: str | None, cause: Cause | None = None
) -> None:
    """A run under way ends, and its later writes are refused."""
    if case.status in CLOSED and (status != Status.COMPLETED or case.status == status):
        raise Conflict(f"This case is already {case.status}.", code="case_closed")
    if case.run_id:
        _abandon_requests(ledger, case, "The run was stopped." if cause else f"The case was {status}.")
    ledger.move(case, status, reason=reason, cause=cause)
    detail = {name: value for name, value in (("reason", reason), ("cause", cause)) if value}
    ledger.record(case, EventType(f"case.{status}"), detail, by)
    if case.run_id and case.agent_id:
        withholding.drop(ledger, case, by=by)
        ledger.end_run(case, RunStatus.CANCELED)
        ledger.announce_slot(case.agent_id)


@db.atomic
def cancel_case(*, actor: Actor, case: Case, reason: str | None = None) -> CaseState:
    ledger, state = Ledger.operated_on(actor, case)
    close(ledger, state, Status.CANCELED, actor, reason)
    ledger.save()
    return state


@db.atomic
def stop_run(*, actor: Actor, run: Run) -> CaseState:
    """End a run from outside. Its case fails, so that it is seen and can be retried."""
    ledger, state = Ledger.operated_on(actor, actor.find(Case, id=run.case_id))
    if state.run_id != run.id:
        raise Conflict("This run has already ended.", code="run_over")
    reason = f"{actor.name} stopped the run. Check on the timeline what was done, then retry the case."
    close(ledger, state, Status.FAILED, actor, reason, Cause.STOPPED)
    ledger.save()
    return state


def _take_key_back(ledger: Ledger, case: CaseState) -> None:
    ledger.read_contents([case.id])
    if (key := (content := ledger.contents[case.id]).key) is not None:
        digest = key_digest(case.queue_id, key)
        used = keys.use({digest: keys.key_row(case.workspace_id, case.queue_id, digest, case.id, content.data())})
        if not used.winners:
            raise Conflict("This case was never released, and a newer case has its key now.", code="key_taken")
        waking.hand_in_early_signals(ledger, used.heirs)


def reopen(ledger: Ledger, case: CaseState, by: Actor, reason: str | None) -> None:
    """Return a closed case to the agent that last held it, with its counts reset."""
    if case.status not in CLOSED:
        raise Conflict("This case is still open. Only a closed case can be retried.", code="case_open")
    detail = {"was": case.status} | ({"note": reason} if reason else {})
    if case.cause == Cause.NOT_RELEASED:
        _take_key_back(ledger, case)
    waking.forget_wait(case)
    case.postpones = case.handovers = case.losses = 0
    ledger.move(case, Status.PENDING)
    if case.agent_id is None:
        withholding.withhold_again(ledger, case)
    ledger.record(case, EventType.RETRIED, detail, by)


@db.atomic
def retry_case(*, actor: Actor, case: Case, reason: str | None = None) -> CaseState:
    ledger, state = Ledger.operated_on(actor, case)
    reopen(ledger, state, actor, reason)
    ledger.save()
    return state
