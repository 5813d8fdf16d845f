"""Bringing a postponed case back: at its time, at a signal, or once its children have closed."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from agents.engine.ledger import Ledger
from agents.engine.state import CaseState
from core import db
from queues.models import Case, CaseSignal
from queues.vocabulary import CLOSED, EventType, Status, WokenBy
from workspaces.actor import Actor


def wake(
    ledger: Ledger, case: CaseState, by: WokenBy, signal: str | None = None, *, actor: Actor | None = None
) -> None:
    ledger.move(case, Status.PENDING)
    if by != WokenBy.TIME or case.woken_by is None:
        case.woken_by, case.woken_by_signal = by, signal
    ledger.record(case, EventType.WOKEN, {"by": by} | ({"signal": signal} if signal else {}), actor)


def forget_wait(case: CaseState) -> None:
    case.wake_on_signals = case.wake_on_children = case.woken_by = case.woken_by_signal = None


def start_waiting(ledger: Ledger, case: CaseState, *, new_child: UUID | None, knows_children: bool) -> None:
    """For a case that was just postponed: what it waits for may have happened already.

    With `knows_children`, its run was woken by them and added none, so their being closed is no news.
    """
    names = [*(case.wake_on_signals or ()), *filter(None, [case.urgent_signal])]
    unspent = CaseSignal.objects.filter(case_id=case.id, name__in=names, spent=False)
    if names and (first := unspent.order_by("id").values_list("name", flat=True).first()):
        unspent.update(spent=True)
        wake(ledger, case, WokenBy.SIGNAL, first)
    elif case.wake_on_children:
        if new_child:
            ledger.cases[new_child].watched_by = case.id
        elif not _watch_a_child(ledger, case) and not knows_children:
            wake(ledger, case, WokenBy.CHILDREN)


def _watch_a_child(ledger: Ledger, parent: CaseState) -> bool:
    """Whether one is still open. Watching only one spares the others, and all other cases, any work as they close."""
    children = Case.objects.filter(content__parent_id=parent.id, closed_at=None)
    closed: list[UUID] = []
    # The youngest is likely to close last.
    while (
        child_id := children.exclude(id__in=closed).order_by("-content__case_id").values_list("id", flat=True).first()
    ):
        ledger.lock([child_id])
        if (child := ledger.cases[child_id]).status not in CLOSED:
            child.watched_by = parent.id
            ledger.touch(child)
            return True
        closed.append(child_id)
    return False


@db.atomic
def look_in_on_children(parent_ids: Sequence[UUID]) -> None:
    """For parents whose watched child has closed: watch another, or wake."""
    ledger = Ledger()
    ledger.lock(parent_ids, skip_locked=True)
    gone = set(parent_ids).difference(Case.objects.filter(id__in=parent_ids).values_list("id", flat=True))
    parents = list(ledger.cases.values())
    closed = Case.objects.filter(watched_by__in=[*ledger.cases, *gone], closed_at__isnull=False)
    ledger.lock(child_ids := list(closed.values_list("id", flat=True)))
    for child_id in child_ids:
        ledger.cases[child_id].watched_by = None
        ledger.touch(ledger.cases[child_id])
    for parent in parents:
        if parent.status == Status.POSTPONED and parent.wake_on_children and not _watch_a_child(ledger, parent):
            wake(ledger, parent, WokenBy.CHILDREN)
    ledger.save()


def hand_in_early_signals(ledger: Ledger, cases: Mapping[UUID, UUID]) -> None:
    """Give cases, which are named by their keys' digests, the signals that came before them."""
    queue_ids = {ledger.cases[case_id].queue_id for case_id in cases.values()}
    early = list(CaseSignal.objects.filter(case_id=None, queue_id__in=queue_ids, key_digest__in=cases).order_by("id"))
    for signal in early:
        assert signal.key_digest
        signal.case_id = cases[signal.key_digest]
        detail = {"name": signal.name, "data": signal.data, "from": signal.sender, "sent_at": signal.at}
        ledger.record(ledger.cases[signal.case_id], EventType.SIGNALED, detail)
    CaseSignal.objects.bulk_update(early, ["case_id"])
