"""What a ledger adds to the dashboards' sums."""

from datetime import datetime
from uuid import UUID

from agents.engine.state import CaseState
from agents.models import RunStatus
from agents.setups import agent_slug
from queues.tallies.counting import Measure, Sheet, bucket_of
from queues.vocabulary import EventType, Status

# With a person behind one of these, the case did not finish by itself.
BY_HAND = frozenset(
    {
        *(EventType.UPDATED, EventType.COMPLETED, EventType.FAILED, EventType.POSTPONED, EventType.HANDED_OVER),
        *(EventType.RETRIED, EventType.SENT, EventType.WOKEN, EventType.REQUEST_CLOSED),
    }
)


def tally_run(sheet: Sheet, case: CaseState, run_by: UUID | None, status: RunStatus, now: datetime) -> None:
    amounts = sheet.of(case.queue_id, run_by)
    amounts[Measure.RUNS, status] += 1
    if status == RunStatus.HANDED_OVER:
        amounts[Measure.HANDED_TO, agent_slug(case.agent_id)] += 1
    if case.since and case.waited is not None:
        took = max(0.0, (now - case.since).total_seconds())
        amounts[Measure.WAITED, bucket_of(case.waited)] += 1
        amounts[Measure.TOOK, bucket_of(took)] += 1
        if case.attempt == 1:
            amounts[Measure.BUSY_RUNS, ""] += 1
            amounts[Measure.BUSY_SECONDS, ""] += took


def tally_closing(sheet: Sheet, case: CaseState) -> None:
    amounts = sheet.of(case.queue_id)
    amounts[Measure.CLOSED, case.status] += 1
    if case.status == Status.COMPLETED and not case.attended:
        amounts[Measure.UNATTENDED, ""] += 1
