"""Runs that stop without an ending: their lease ran out, or their process gave them up."""

from collections.abc import Collection, Sequence
from uuid import UUID

from agents.engine.ledger import Ledger, RunOver
from agents.engine.state import CaseState, Hold
from agents.models import Run, RunStatus
from agents.specs import Kind
from core import db
from queues.vocabulary import Cause, EventType, Status

# Rules have no effects until they settle, so they are safe to run again: once in a batch, then twice alone.
RULES_RETRIES = 2

REASONS = {
    Kind.WORKER: "The worker went silent before it ended this case. It may have acted already: check, then retry.",
    Kind.MODEL: "The runner stopped before the model ended this case. Check on the timeline what was done, then retry.",
    Kind.RULES: "The rules crashed or stalled on this case three times. Check them against its data, then retry.",
}


def _lose(ledger: Ledger, case: CaseState, hold: Hold) -> None:
    spec = hold.setup.spec
    case.losses += 1
    if case.losses <= (RULES_RETRIES if spec.kind == Kind.RULES else spec.retries):
        ledger.move(case, Status.PENDING)
        ledger.record(case, EventType.RUN_LOST, {"cause": Cause.WORKER_LOST, "retry": case.losses}, hold)
    else:
        ledger.move(case, Status.FAILED, reason=REASONS[spec.kind], cause=Cause.WORKER_LOST)
        ledger.record(case, EventType.FAILED, {"reason": case.reason, "cause": case.cause}, hold)
    ledger.end_run(case, RunStatus.LOST)
    ledger.announce_slot(hold.setup.agent_id)


@db.atomic
def expire(case_ids: Sequence[UUID]) -> None:
    """End these cases' runs if, once locked, their leases have still not been renewed."""
    ledger = Ledger()
    ledger.lock(case_ids)
    run_ids = [case.run_id for case in ledger.cases.values() if case.run_id]
    runs = Run.objects.filter(id__in=run_ids, lease_expires_at__lt=ledger.now)
    for run in runs.order_by("case_id").select_for_update(no_key=True):
        _lose(ledger, ledger.cases[run.case_id], Hold.of(run))
    ledger.save()


@db.atomic
def give_up(holds: Collection[Hold], *, acted: bool) -> None:
    """For a process that must stop. A run that has not acted goes back in line and spends no retry."""
    ledger = Ledger()
    ledger.lock(hold.case_id for hold in holds)
    for hold in holds:
        try:
            case = ledger.held(hold)
        except RunOver:
            continue
        if acted:
            _lose(ledger, case, hold)
        else:
            ledger.move(case, Status.PENDING)
            ledger.record(case, EventType.RUN_RELEASED, None, hold)
            ledger.end_run(case, RunStatus.RELEASED)
    ledger.save()
