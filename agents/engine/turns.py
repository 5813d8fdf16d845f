"""One case at a time for each value of a field.

One open case of a value has its *turn*. A claim takes the others that it meets out of the lane, so that they never
delay a claim again, and the case that gives a turn up passes it on (`Ledger.move`). Only claims give out new turns,
under one lock for the workspace, and they wait for no case's lock.
"""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import F, Q
from django.db.models.functions import Coalesce

from agents.engine import statements
from agents.engine.ledger import Ledger, announce_lanes
from agents.engine.state import CaseState, id_array
from agents.models import Assignment
from agents.setups import Setup
from core import db, jsontext
from queues.models import TAKING_TURNS, Case, Queue
from queues.new_cases import key_digest
from queues.vocabulary import CLOSED, Blocked, Status

# A claim that meets more blocked cases than this leaves the rest to the next.
MOST_LOOKED_AT = 20_000
LARGEST_LOOK = 2_000


def _turn(queue_id: UUID, case_id: UUID, value: str | None) -> UUID:
    """A case without the field waits for no other."""
    return key_digest(queue_id, value) if value else case_id


def follow_values(ledger: Ledger, cases: Iterable[CaseState]) -> None:
    """A case between runs whose value has changed gives up its turn, or its place in line, and gets in line anew."""
    waiting = [case for case in cases if case.turn and not case.run_id]
    if not waiting:
        return
    ledger.read_contents(case.id for case in waiting)
    queues = Queue.objects.filter(id__in={case.queue_id for case in waiting})
    fields = dict(queues.values_list("id", "turns_given_by"))
    for case in waiting:
        value = ledger.contents[case.id].data().get(fields[case.queue_id])
        text = value if value is None or isinstance(value, str) else jsontext.dumps(value)
        if case.turn != _turn(case.queue_id, case.id, text):
            ledger.give_up_turn(case)
            ledger.unblock(case)


def give_turns(setup: Setup, wanted: int, barred: Collection[UUID]) -> None:
    """See that the first `wanted` cases in each of the agent's lanes have their turn."""
    statements.lock_name(name=f"turns {setup.workspace_id}")
    queues = list(
        Queue.objects.filter(TAKING_TURNS | Q(paused_at__isnull=False), workspace_id=setup.workspace_id).defer("schema")
    )
    for queue in queues:
        if queue.one_at_a_time_by != queue.turns_given_by:
            _start_afresh(queue)
    line = _Line(
        fields={queue.id: queue.one_at_a_time_by for queue in queues if queue.one_at_a_time_by},
        closed=[*barred, *(queue.id for queue in queues if queue.paused_at)],
    )
    triggered = Assignment.objects.filter(agent_id=setup.agent_id, trigger=True, queue_id__in=line.fields)
    for lane in (setup.agent_id, *triggered.exclude(queue_id__in=line.closed).values_list("queue_id", flat=True)):
        line.sort_out(lane, wanted)
    line.ledger.save()


class _Line:
    def __init__(self, fields: dict[UUID, str], closed: list[UUID]) -> None:
        self.ledger, self.fields, self.closed = Ledger(), fields, closed
        # None where another transaction has that case locked, and may be giving the turn up.
        self.holders: dict[UUID, CaseState | None] = {}

    def sort_out(self, lane: UUID, wanted: int) -> None:
        after, size, looked_at = (-1, UUID(int=0)), wanted, 0
        while wanted > 0:
            if looked_at >= MOST_LOOKED_AT:
                announce_lanes({lane})
                return
            rows = statements.head_of_lane(
                lane=lane,
                priority=after[0],
                after=after[1],
                fields=jsontext.dumps(self.fields),
                closed=id_array(self.closed),
                limit=size,
            )
            turns = {row[0]: _turn(row[1], row[0], row[3]) for row in rows if row[1] in self.fields}
            self.ledger.lock(turns, skip_locked=True)
            self._find_holders(set(turns.values()))
            for case_id, *_ in rows:
                case = self.ledger.cases.get(case_id)
                wanted -= case_id not in turns or bool(case and case.lane == lane and self._admit(case, turns[case_id]))
            if len(rows) < size:
                return
            after, looked_at, size = (rows[-1][2], rows[-1][0]), looked_at + size, min(size * 4, LARGEST_LOOK)

    def _find_holders(self, turns: set[UUID]) -> None:
        found = dict(statements.read_turns(turns=id_array(turns - self.holders.keys()))) if turns else {}
        self.ledger.lock(found.values(), skip_locked=True)
        for turn, case_id in found.items():
            case = self.ledger.cases.get(case_id)
            self.holders[turn] = case if case and case.turn == turn and not case.blocked else None

    def _admit(self, case: CaseState, turn: UUID) -> bool:
        """Whether the case has its turn."""
        if case.turn:
            return True
        if turn in self.holders:
            if (holder := self.holders[turn]) is None:
                return False
            # One that has not started makes way for a case that goes before it.
            if holder.agent_id or (holder.priority, holder.id) < (case.priority, case.id):
                self._block(case, turn)
                return False
            self._block(holder, turn)
        case.turn, self.holders[turn] = turn, case
        self.ledger.touch(case)
        return True

    def _block(self, case: CaseState, turn: UUID) -> None:
        case.turn, case.blocked, case.lane = turn, Blocked.TURN, None
        self.ledger.touch(case)


def _start_afresh(queue: Queue) -> None:
    """The field has changed. Every line is dissolved, and the cases under way get turns by the new one."""
    cases = Case.objects.filter(queue=queue, status__in=[status for status in Status if status not in CLOSED])
    cases.filter(blocked=Blocked.TURN).update(turn=None, blocked=None, lane=Coalesce("agent_id", "queue_id"))
    cases.filter(turn__isnull=False).update(turn=None)
    if field := queue.one_at_a_time_by:
        ledger = Ledger()
        ledger.lock(cases.filter(run_id__isnull=False).values_list("id", flat=True))
        values = dict(statements.read_values(ids=id_array(ledger.cases), field=field))
        for case in ledger.cases.values():
            if case.run_id:
                case.turn = _turn(queue.id, case.id, values[case.id])
                ledger.touch(case)
        ledger.save()
    Queue.objects.filter(id=queue.id).update(turns_given_by=field)
    announce_lanes({queue.id})


@db.atomic
def _follow_change(queue_id: UUID, workspace_id: UUID) -> None:
    statements.begin()
    statements.lock_name(name=f"turns {workspace_id}")
    if (queue := Queue.objects.get(id=queue_id)).one_at_a_time_by != queue.turns_given_by:
        _start_afresh(queue)


def follow_changed_fields() -> None:
    """A claim does this too, but none may come while every case is blocked."""
    changed = Queue.objects.filter(TAKING_TURNS).exclude(one_at_a_time_by=F("turns_given_by"))
    for queue_id, workspace_id in changed.values_list("id", "workspace_id")[:10]:
        _follow_change(queue_id, workspace_id)
