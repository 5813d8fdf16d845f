"""How runs end. The ending, its event, its data change and the cases it adds commit together."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from itertools import takewhile
from uuid import UUID

import msgspec

from agents.engine import completing, pausing, updating, waking
from agents.engine.ledger import Ledger, RunOver
from agents.engine.orders import Ending
from agents.engine.state import CaseState, Hold
from agents.models import RunStatus
from agents.setups import agent_slug
from agents.specs import Kind
from core import db, limits
from core.errors import Invalid, Problem
from core.jsontext import JsonObject
from core.text import clip, storable, suggest
from queues.models import Event, Queue
from queues.vocabulary import Cause, EventType, Status, WokenBy
from queues.working_time import Calendar, Moment, WorkingTime

SHARED_CAUSES = (Cause.CREDENTIAL, Cause.CONNECTION, Cause.INTERNAL_ERROR)
# Each outage in a row waits twice as long as the last, up to this, which makes about three days in all.
LONGEST_OUTAGE_WAIT = timedelta(hours=6)
OUTAGES_IN_A_ROW = 20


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

    @property
    def will_recur(self) -> bool:
        """Whether the agent's next case would fail for the same reason."""
        return self.month_spent or (self.cause or self.ending.cause) in SHARED_CAUSES

    @classmethod
    def failure(cls, hold: Hold, cause: Cause, reason: str) -> "Settlement":
        return cls(hold, Ending(ending="fail", reason=storable(reason)), cause)


@db.atomic
def settle(settlements: Sequence[Settlement]) -> list[CaseState | Problem]:
    """For each run, in order: its case as the ending left it, or why the ending was refused."""
    ledger = Ledger()
    ledger.lock(each.hold.case_id for each in settlements)
    ledger.read_contents(
        each.hold.case_id
        for each in settlements
        if updating.needs_content(each.ending) or each.hold.setup.spec.complete_when
    )
    results: list[CaseState | Problem] = []
    accepted: dict[UUID, tuple[Settlement, updating.Plan, UUID | None]] = {}
    for each in settlements:
        try:
            if each.hold.run_id in accepted:
                raise RunOver
            plan = updating.plan(ledger, each.hold, each.ending)
            target = _target(plan.case, each.hold, each.ending.to) if each.ending.to else None
            if each.ending.ending == "complete" and each.hold.setup.spec.complete_when:
                completing.check(ledger, plan)
        except Problem as refusal:
            results.append(refusal)
        else:
            accepted[each.hold.run_id] = each, plan, target
            results.append(plan.case)
    updating.carry_out(ledger, [plan for _, plan, _ in accepted.values()])
    endings = _Endings(ledger)
    for each, plan, target in accepted.values():
        endings.apply(plan.case, each, target, next((new.id for new in reversed(plan.added) if new.created), None))
    pausing.count_endings(ledger, [(each.hold, plan.case, each.will_recur) for each, plan, _ in accepted.values()])
    ledger.save()
    return results


def settle_one(settlement: Settlement) -> CaseState:
    [result] = settle([settlement])
    if isinstance(result, Problem):
        raise result
    return result


def handover_targets(hold: Hold, sender_id: UUID | None) -> dict[str, UUID]:
    return hold.setup.hands_over_to | ({agent_slug(sender_id): sender_id} if sender_id else {})


def _target(case: CaseState, hold: Hold, slug: str) -> UUID:
    allowed = handover_targets(hold, case.sender_id)
    if slug not in allowed:
        mend = suggest(slug, allowed) if allowed else "Its set-up lists no agent under hands_over_to."
        raise Invalid.field("to", f'{hold.setup.slug} may not hand over to "{slug}". {mend}', code="target_not_allowed")
    return allowed[slug]


def _outages_in_a_row(case: CaseState) -> int:
    turns = (EventType.POSTPONED, EventType.HANDED_OVER, EventType.RETRIED)
    latest = Event.objects.filter(case_id=case.id, type__in=turns).order_by("-seq")[:OUTAGES_IN_A_ROW]
    return len(list(takewhile(lambda event: event.detail.get("outage"), latest)))


class _Endings:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.queue = cache(lambda queue_id: Queue.with_inputs.select_related("workspace").get(id=queue_id))

    def apply(self, case: CaseState, settlement: Settlement, target: UUID | None, new_child: UUID | None) -> None:
        ending, hold = settlement.ending, settlement.hold
        case.losses = 0
        knows_children = case.woken_by == WokenBy.CHILDREN and not case.added
        if case.woken_by:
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

    def fail(self, case: CaseState, reason: str, cause: str | None) -> tuple[RunStatus, EventType, JsonObject]:
        self.ledger.move(case, Status.FAILED, reason=clip(reason, limits.NOTE_CHARS), cause=cause)
        return RunStatus.FAILED, EventType.FAILED, {"reason": case.reason, "cause": cause}

    def postpone(
        self, case: CaseState, settlement: Settlement, until: Moment
    ) -> tuple[RunStatus, EventType, JsonObject]:
        queue, now, reason = self.queue(case.queue_id), self.ledger.now, settlement.ending.reason
        if settlement.outage and isinstance(until, timedelta):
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
        return RunStatus.POSTPONED, EventType.POSTPONED, detail | ({"outage": True} if settlement.outage else {})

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
