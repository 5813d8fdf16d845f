"""Runs that stop without an ending: their lease ran out, or their holder gave them up."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from uuid import UUID

from agents.engine import withholding
from agents.engine.ledger import Ledger, RunOver
from agents.engine.state import CaseState, Hold
from agents.models import Run, RunStatus, Step
from agents.specs import Kind
from core import db
from queues.vocabulary import Cause, EventType, Status

# Rules that call no tool have no effects until they settle: they may run again, once in a batch, then twice alone.
RULES_RETRIES = 2
RESUMES_WITHOUT_PROGRESS = 5

WORKER_LOST = "The worker went silent before it ended this case. It may have acted already: check, then retry."
RULES_LOST = "The rules crashed or stalled on this case three times. Check them against its data, then retry."
RUNNER_LOST = "The runner died on the same step of this case again and again. Ask the operator to read its log."


def _release(ledger: Ledger, case: CaseState, hold: Hold) -> None:
    """Nothing went wrong, so no retry is spent."""
    if hold.setup.journaled:
        ledger.record(case, EventType.RUN_INTERRUPTED, None, hold)
        ledger.pause_run(case, RunStatus.READY)
    else:
        ledger.move(case, Status.PENDING)
        ledger.record(case, EventType.RUN_RELEASED, None, hold)
        withholding.drop(ledger, case)
        ledger.end_run(case, RunStatus.RELEASED)


def _lose(ledger: Ledger, case: CaseState, hold: Hold) -> None:
    spec = hold.setup.spec
    if spec.kind == Kind.PEOPLE:
        _release(ledger, case, hold)
        return
    if hold.setup.journaled:
        retries, reason = RESUMES_WITHOUT_PROGRESS, RUNNER_LOST
        if Step.objects.filter(run_id=hold.run_id, attempt=hold.attempt).exists():
            case.losses = 0
    else:
        retries, reason = (RULES_RETRIES, RULES_LOST) if spec.kind == Kind.RULES else (spec.retries, WORKER_LOST)
    case.losses += 1
    if case.losses > retries:
        ledger.move(case, Status.FAILED, reason=reason, cause=Cause.WORKER_LOST)
        ledger.record(case, EventType.FAILED, {"reason": reason, "cause": case.cause}, hold)
    elif hold.setup.journaled:
        _release(ledger, case, hold)
        return
    else:
        ledger.move(case, Status.PENDING)
        ledger.record(case, EventType.RUN_LOST, {"cause": Cause.WORKER_LOST, "retry": case.losses}, hold)
    withholding.drop(ledger, case)
    ledger.end_run(case, RunStatus.LOST)
    ledger.announce_slot(hold.setup.agent_id)


@db.atomic
def expire(case_ids: Sequence[UUID]) -> None:
    """Take these cases from their holders if, once locked, their leases have still not been renewed."""
    ledger = Ledger()
    ledger.lock(case_ids, skip_locked=True)
    run_ids = [case.run_id for case in ledger.cases.values() if case.run_id]
    runs = Run.objects.filter(id__in=run_ids, lease_expires_at__lt=ledger.now)
    for run in runs.order_by("case_id").select_for_update(no_key=True, skip_locked=True):
        _lose(ledger, ledger.cases[run.case_id], Hold.of(run))
    ledger.save()


@db.atomic
def give_up(holds: Collection[Hold]) -> None:
    """For a runner that must stop, or a person who puts a case back."""
    ledger = Ledger()
    ledger.lock(hold.case_id for hold in holds)
    for hold in holds:
        with suppress(RunOver):
            _release(ledger, ledger.held(hold), hold)
    ledger.save()
