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
from workspaces.roles import Permission


def _lock(actor: Actor, case: Case) -> tuple[Ledger, CaseState]:
    actor.require(Permission.OPERATE, case)
    ledger = Ledger()
    ledger.lock([case.id])
    return ledger, ledger.cases[case.id]


def _abandon_requests(ledger: Ledger, case: CaseState, why: str) -> None:
    withdraw_open_request(ledger, case, why)
    Call.objects.filter(case_id=case.id, status=Call.Status.WAITING).update(status=Call.Status.NOT_SENT, error=why)


@db.atomic
def cancel_case(*, actor: Actor, case: Case, reason: str | None = None) -> CaseState:
    """A run under way ends, and its later writes are refused."""
    ledger, state = _lock(actor, case)
    if state.status in CLOSED:
        raise Conflict(f"This case is already {state.status}. Only an open case can be canceled.", code="case_closed")
    _abandon_requests(ledger, state, "The case was canceled.")
    ledger.move(state, Status.CANCELED, reason=reason)
    ledger.record(state, EventType.CANCELED, {"reason": reason} if reason else None, actor)
    if state.run_id and state.agent_id:
        withholding.drop(ledger, state, by=actor)
        ledger.end_run(state, RunStatus.CANCELED)
        ledger.announce_slot(state.agent_id)
    ledger.save()
    return state


@db.atomic
def stop_run(*, actor: Actor, run: Run) -> CaseState:
    """End a run from outside. Its case fails, so that it is seen and can be retried."""
    ledger, state = _lock(actor, actor.find(Case, id=run.case_id))
    if state.run_id != run.id:
        raise Conflict("This run has already ended.", code="run_over")
    _abandon_requests(ledger, state, "The run was stopped.")
    reason = f"{actor.name} stopped the run. Check on the timeline what was done, then retry the case."
    ledger.move(state, Status.FAILED, reason=reason, cause=Cause.STOPPED)
    ledger.record(state, EventType.FAILED, {"reason": reason, "cause": Cause.STOPPED}, actor)
    withholding.drop(ledger, state, by=actor)
    ledger.end_run(state, RunStatus.CANCELED)
    ledger.announce_slot(run.agent_id)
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


@db.atomic
def retry_case(*, actor: Actor, case: Case, reason: str | None = None) -> CaseState:
    """Return a closed case to the agent that last held it, with its counts reset."""
    ledger, state = _lock(actor, case)
    if state.status not in CLOSED:
        raise Conflict("This case is still open. Only a closed case can be retried.", code="case_open")
    detail = {"was": state.status} | ({"note": reason} if reason else {})
    if state.cause == Cause.NOT_RELEASED:
        _take_key_back(ledger, state)
    waking.forget_wait(state)
    state.postpones = state.handovers = state.losses = 0
    ledger.move(state, Status.PENDING)
    ledger.record(state, EventType.RETRIED, detail, actor)
    ledger.save()
    return state
