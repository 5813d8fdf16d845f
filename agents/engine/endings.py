"""What each ending does to its case."""

from datetime import timedelta
from functools import cache
from itertools import takewhile
from uuid import UUID

import msgspec

from agents.engine import turns, waking, withholding
from agents.engine.ledger import Ledger, receipt_of
from agents.engine.orders import Ending
from agents.engine.state import CaseState, Hold
from agents.models import Agent, Request, Run, RunStatus
from agents.specs import Kind
from core import jsontext, limits
from core.jsontext import JsonObject
from core.text import clip, storable
from core.validation import parse
from queues.models import Event, Queue
from queues.vocabulary import Cause, EventType, Status, WokenBy
from queues.working_time import Calendar, Moment, WorkingTime
from workspaces.actor import Actor

SHARED_CAUSES = (Cause.CREDENTIAL, Cause.CONNECTION, Cause.INTERNAL_ERROR)
# Each outage in a row waits twice as long as the last, up to this, which makes about three days in all.
LONGEST_OUTAGE_WAIT = timedelta(hours=6)
OUTAGES_IN_A_ROW = 20
LONGEST_BACKLOG_WAIT = timedelta(hours=1)


class Settlement(msgspec.Struct):
    hold: Hold
    ending: Ending
    # Set when the platform chose the ending: why it failed the case, or that an outage of a service postponed it.
    cause: Cause | None = None
    outage: bool = False
    rule: int | None = None
    # Given by outside workers, who may settle again and must then get the same answer.
    digest: str | None = None
    # The workspace's budget is spent, and not just this case's.
    month_spent: bool = False
    # The outage is a full backlog, which is waited out for however long it takes.
    backlog_full: bool = False

    @property
    def will_recur(self) -> bool:
        """Whether the agent's next case would fail for the same reason."""
        return self.month_spent or (self.cause or self.ending.cause) in SHARED_CAUSES

    @classmethod
    def failure(cls, hold: Hold, cause: Cause, reason: str) -> "Settlement":
        return cls(hold, Ending(ending="fail", reason=storable(reason)), cause)


def end_as_decided(ledger: Ledger, request: Request, actor: Actor) -> None:
    """End the run that asked whether to release its cases."""
    case, hold = ledger.cases[request.case_id], Hold.of(Run.objects.get(id=request.run_id))
    if request.status != Request.Status.APPROVED:
        said = f": {request.answer}" if request.answer else "."
        withholding.drop(
            ledger, case, f"{actor.name} did not release the cases of the run that added this{said}", actor
        )
        reason = f"{actor.name} did not release the {case.added:,} cases that the run added{said}"
        Endings(ledger).apply(case, Settlement.failure(hold, Cause.REJECTED, reason))
        return
    withholding.release(ledger, case, actor)
    ending = parse(Ending, request.ending["ending"])
    target = Agent.objects.get(workspace_id=case.workspace_id, slug=ending.to).id if ending.to else None
    Endings(ledger).apply(case, Settlement(hold, ending, rule=request.ending["rule"]), target)
    turns.follow_values(ledger, [case])


def _outages_in_a_row(case: CaseState) -> int:
    turns = (EventType.POSTPONED, EventType.HANDED_OVER, EventType.RETRIED)
    latest = Event.objects.filter(case_id=case.id, type__in=turns).order_by("-seq")[:OUTAGES_IN_A_ROW]
    return len(list(takewhile(lambda event: event.detail.get("outage"), latest)))


class Endings:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.queue = cache(lambda queue_id: Queue.with_inputs.select_related("workspace").get(id=queue_id))

    def apply(
        self, case: CaseState, settlement: Settlement, target: UUID | None = None, new_child: UUID | None = None
    ) -> None:
        ending, hold = settlement.ending, settlement.hold
        case.losses = 0
        if case.withholds and not self.settle_withheld(case, settlement):
            return
        knows_children = case.woken_by == WokenBy.CHILDREN and not case.added
        if case.woken_by and settlement.outage:
            # The run did not get to act on what woke it, so the next is told the same.
            case.wake_on_signals = case.wake_on_children = None
        elif case.woken_by:
            waking.forget_wait(case)
        if target is not None:
            status, event, detail = self.hand_over(case, settlement, target)
        elif ending.until is not None:
            status, event, detail = self.postpone(case, settlement, ending.until)
        elif ending.ending == "fail":
            status, event, detail = self.fail(case, ending.reason or "", settlement.cause or ending.cause)
        else:
            self.ledger.move(case, Status.COMPLETED, reason=ending.reason)
            status, event, detail = RunStatus.COMPLETED, EventType.COMPLETED, {}
        for name, value in (("reason", ending.reason), ("note", ending.note), ("rule", settlement.rule)):
            if value:
                detail.setdefault(name, value)
        self.ledger.record(case, event, detail, hold)
        if (ending.wake_on or case.urgent_signal) and status == RunStatus.POSTPONED:
            waking.start_waiting(self.ledger, case, new_child=new_child, knows_children=knows_children)
        self.ledger.end_run(case, status, settle_digest=settlement.digest)
        # The dispatcher that settles rules goes straight on to claim again, and needs no hint.
        if hold.setup.journaled or hold.setup.spec.kind != Kind.RULES:
            self.ledger.announce_slot(hold.setup.agent_id)

    def settle_withheld(self, case: CaseState, settlement: Settlement) -> bool:
        """Whether the ending may take effect now."""
        hold, ending = settlement.hold, settlement.ending
        if ending.ending == "fail" or settlement.outage:
            withholding.drop(self.ledger, case)
        elif withholding.is_over_threshold(case, hold):
            bare = ending.model_dump(exclude_none=True, include=set(Ending.model_fields) - {"data", "unset", "add"})
            withholding.ask_to_release(self.ledger, case, hold, {"ending": bare, "rule": settlement.rule})
            if receipt := receipt_of(case, settlement.digest):
                Run.objects.filter(id=hold.run_id).update(receipt=jsontext.loads(receipt))
            return False
        else:
            withholding.release(self.ledger, case)
        return True

    def fail(self, case: CaseState, reason: str, cause: str | None) -> tuple[RunStatus, EventType, JsonObject]:
        self.ledger.move(case, Status.FAILED, reason=clip(reason, limits.NOTE_CHARS), cause=cause)
        return RunStatus.FAILED, EventType.FAILED, {"reason": case.reason, "cause": cause}

    def postpone(
        self, case: CaseState, settlement: Settlement, until: Moment
    ) -> tuple[RunStatus, EventType, JsonObject]:
        queue, now, reason = self.queue(case.queue_id), self.ledger.now, settlement.ending.reason
        if settlement.backlog_full and isinstance(until, timedelta):
            until = min(until * 2 ** (0 if case.added else _outages_in_a_row(case)), LONGEST_BACKLOG_WAIT)
        elif settlement.outage and isinstance(until, timedelta):
            if (outages := _outages_in_a_row(case)) >= OUTAGES_IN_A_ROW:
                settlement.cause = Cause.CONNECTION
                return self.fail(case, f"This case was put off {outages} times in a row. {reason}", settlement.cause)
            until = min(until * 2**outages, LONGEST_OUTAGE_WAIT)
        else:
            if case.postpones >= queue.max_postpones:
                waited_for = f" It was last waiting because: {reason}" if reason else ""
                return self.fail(
                    case,
                    f"This case reached its queue's limit of {queue.max_postpones} postpones. Check whether what it"
                    f" waits for will ever happen, then retry it.{waited_for}",
                    Cause.POSTPONE_LIMIT,
                )
            case.postpones += 1
        self.ledger.move(case, Status.POSTPONED, reason=reason)
        if isinstance(until, WorkingTime):
            calendar = Calendar(queue.workspace)
            until = calendar.opening(calendar.after(now, until))
        case.requested_until = now + until if isinstance(until, timedelta) else until
        case.postponed_until = max(case.requested_until, now + queue.workspace.postpone_minimum)
        detail: JsonObject = {"until": case.postponed_until, "requested_until": case.requested_until}
        if wake_on := settlement.ending.wake_on:
            case.wake_on_signals, case.wake_on_children = wake_on.signals or None, wake_on.children or None
            detail["wake_on"] = wake_on.model_dump(exclude_defaults=True)
        if settlement.outage:
            detail |= {"outage": True} | ({"backlog_full": True} if settlement.backlog_full else {})
        return RunStatus.POSTPONED, EventType.POSTPONED, detail

    def hand_over(
        self, case: CaseState, settlement: Settlement, target: UUID
    ) -> tuple[RunStatus, EventType, JsonObject]:
        if case.handovers >= (most := self.queue(case.queue_id).max_handovers):
            return self.fail(
                case,
                f"This case reached its queue's limit of {most} handovers when {settlement.hold.setup.slug} passed it"
                f" to {settlement.ending.to}. Decide which agent should finish it, then retry it.",
                Cause.HANDOVER_LIMIT,
            )
        handing_back = case.senders[-1:] == [target]
        case.senders = case.senders[:-1] if handing_back else [*case.senders, settlement.hold.setup.agent_id]
        case.handovers += 1
        case.agent_id = target
        self.ledger.move(case, Status.PENDING)
        return RunStatus.HANDED_OVER, EventType.HANDED_OVER, {"to": settlement.ending.to}
