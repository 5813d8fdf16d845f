"""The cases of a run with a threshold. They are pending but in no lane until the run ends within it, or is approved."""

from collections import Counter

from agents.engine import keys
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState, Hold
from agents.engine.suspending import open_request
from agents.grants import Policy
from agents.models import Request
from agents.setups import live_setup, queue_slug
from core.jsontext import JsonObject
from queues.models import Case, CaseContent
from queues.vocabulary import Blocked, Cause, EventType, Status
from workspaces.actor import Actor

UNFINISHED = "The run that added this case did not finish, so none of its cases was released."


def _withheld(ledger: Ledger, parent: CaseState) -> list[CaseState]:
    stored = Case.objects.filter(content__parent_id=parent.id, blocked=Blocked.RELEASE)
    ledger.lock(ids := list(stored.values_list("id", flat=True)))
    children = [*(ledger.cases[case_id] for case_id in ids), *ledger.new_children(parent)]
    return [child for child in children if child.blocked == Blocked.RELEASE]


def is_over_threshold(case: CaseState, hold: Hold) -> bool:
    return bool(case.withholds) and (case.added or 0) > (hold.setup.spec.ask_if_more_than or 0)


def ask_to_release(ledger: Ledger, case: CaseState, hold: Hold, ending: JsonObject) -> None:
    """The run waits on people, and its `ending` takes effect once they approve."""
    by_queue = dict(Counter(queue_slug(child.queue_id) for child in _withheld(ledger, case)))
    policy = live_setup(hold.setup.agent_id).spec.asks or hold.setup.spec.asks or Policy()
    why = (
        f"This run added {case.added:,} cases, and its agent asks first if there are more than"
        f" {hold.setup.spec.ask_if_more_than:,}. None starts until this is approved. A rejection cancels them all."
    )
    open_request(
        ledger,
        case,
        hold,
        policy,
        raised_by=hold.person.user_id if hold.person else None,
        kind=Request.Kind.APPROVAL,
        title=f"Release {case.added:,} new case{'' if case.added == 1 else 's'}",
        reasons={"threshold": why},
        arguments={"cases": case.added, "queues": by_queue},
        ending=ending,
    )


def release(ledger: Ledger, case: CaseState, by: Actor | None = None) -> None:
    for child in _withheld(ledger, case):
        ledger.unblock(child)
        if by is not None:
            ledger.record(child, EventType.RELEASED, None, by)
    case.withholds = None


def withhold_again(ledger: Ledger, case: CaseState) -> None:
    """For a case that is retried: canceling and retrying it must not take it past its producer's threshold."""
    adder = CaseContent.objects.filter(case_id=case.id).values("parent_id")
    if parent_id := Case.objects.filter(id__in=adder, withholds=True).values_list("id", flat=True).first():
        ledger.lock([parent_id])
        if ledger.cases[parent_id].withholds:
            case.lane, case.blocked = None, Blocked.RELEASE


def drop(ledger: Ledger, case: CaseState, reason: str = UNFINISHED, by: Actor | None = None) -> None:
    """Cancel what the case's run still withholds, and free the keys so that the next run can add those cases again.

    Releasing a part would let a run that keeps failing slip any number of cases past the threshold.
    """
    if not case.withholds:
        return
    children = {child.id: child for child in _withheld(ledger, case)}
    for child in children.values():
        ledger.move(child, Status.CANCELED, reason=reason, cause=Cause.NOT_RELEASED)
        ledger.record(child, EventType.CANCELED, {"reason": reason, "cause": Cause.NOT_RELEASED}, by)
    keyed = CaseContent.objects.filter(case_id__in=children).values_list("case_id", "key")
    named = dict(keyed) | ledger.new_keys()
    keys.free([(child.queue_id, key) for child in children.values() if (key := named[child.id]) is not None])
    case.withholds = None
