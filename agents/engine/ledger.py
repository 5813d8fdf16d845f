from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

import msgspec

from agents.engine import statements
from agents.engine.conforming import Schemas
from agents.engine.room import Room
from agents.engine.state import CaseState, Content, Hold, id_array
from agents.engine.tallying import BY_HAND, tally_closing, tally_run
from agents.models import Run, RunStatus
from core import jsontext
from core.errors import Conflict, NotFound
from core.jsontext import JsonObject
from core.live import hints
from queues import topics
from queues.data import search_text
from queues.models import Case
from queues.tallies.counting import Measure, Sheet
from queues.vocabulary import AS_INPUT, CLOSED, EventType, Status
from workspaces.actor import Actor
from workspaces.roles import Permission


class _Event(msgspec.Struct, omit_defaults=True):
    case_id: UUID
    seq: int
    workspace_id: UUID
    position: int
    at: datetime
    type: str
    detail: str
    agent_id: UUID | None
    run_id: UUID | None
    actor: str | None = None
    user_id: UUID | None = None


class RunOver(Conflict):
    code = "run_over"
    sentence = "This run no longer holds its case: it was settled or canceled, or its lease was lost."

    def __init__(self) -> None:
        super().__init__(self.sentence)


class RunWaiting(RunOver):
    code = "run_waiting"
    sentence = "This run is waiting on a request. Once that is answered, a claim gives the run back."


class Ledger:
    """Changes to locked cases, gathered in memory and written by one statement, with their events and counts.

    Make one inside a transaction, and call `save` once, before it ends.
    """

    def __init__(self) -> None:
        now, position, *_ = statements.begin()[0]
        self.now: datetime = now
        self.position: int = position
        self.cases: dict[UUID, CaseState] = {}
        self.contents: dict[UUID, Content] = {}
        self.schemas = Schemas()
        self.room = Room()
        self._new_cases: dict[UUID, CaseState] = {}
        self._changed_cases: dict[UUID, CaseState] = {}
        self._new_contents: list[JsonObject] = []
        self._changed_contents: dict[UUID, JsonObject] = {}
        self._ended_runs: dict[UUID, JsonObject] = {}
        self._events: list[_Event] = []
        self._counts: defaultdict[tuple[UUID, UUID], defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
        self._lanes: set[UUID] = set()
        self._sheet = Sheet()
        # Each case's agent when it was locked, since a handover names the next before its run ends.
        self._holders: dict[int, UUID | None] = {}
        self._closed: list[CaseState] = []
        self._freed_turns: list[UUID] = []

    @classmethod
    def holding(cls, hold: Hold) -> tuple["Ledger", CaseState]:
        ledger = cls()
        ledger.lock([hold.case_id])
        return ledger, ledger.held(hold)

    @classmethod
    def operated_on(cls, actor: Actor, case: Case) -> tuple["Ledger", CaseState]:
        actor.require(Permission.OPERATE, case)
        ledger = cls()
        ledger.lock([case.id])
        if case.id not in ledger.cases:
            raise NotFound("This case has just been deleted.")
        return ledger, ledger.cases[case.id]

    def lock(self, case_ids: Iterable[UUID], *, skip_locked: bool = False) -> None:
        """A sweep skips the cases that others have locked, so that one stuck transaction holds up no other case."""
        statement = statements.lock_free_cases if skip_locked else statements.lock_cases
        if wanted := [case_id for case_id in case_ids if case_id not in self.cases]:
            for row in statement(ids=id_array(wanted)):
                case = self.cases[row[0]] = CaseState(*row)
                self._holders[case.id.int] = case.agent_id

    def read_contents(self, case_ids: Iterable[UUID]) -> None:
        if wanted := [case_id for case_id in case_ids if case_id not in self.contents]:
            self.contents |= {row[0]: Content(*row) for row in statements.read_contents(ids=id_array(wanted))}

    def held(self, hold: Hold) -> CaseState:
        """The locked case, if the run still holds it."""
        case = self.cases.get(hold.case_id)
        if case is None or case.run_id != hold.run_id or case.attempt != hold.attempt:
            raise RunOver
        if case.status != Status.IN_PROGRESS:
            raise RunWaiting
        return case

    def create(self, case: CaseState, content: JsonObject, adder_id: UUID | None) -> None:
        self._sheet.of(case.queue_id, adder_id)[Measure.ARRIVED, ""] += 1
        self.cases[case.id] = self._new_cases[case.id] = case
        self._new_contents.append(content)
        self._counts[case.workspace_id, case.queue_id][case.status] += 1
        self._lanes.add(case.queue_id)

    def record(
        self, case: CaseState, type: EventType, detail: JsonObject | None = None, by: Hold | Actor | None = None
    ) -> None:
        """Add an event to the timeline. A case is saved only if it has one, or was touched."""
        if type in AS_INPUT and case.is_input:
            type = AS_INPUT[type]
        case.version += 1
        case.position = max(case.position, self.position)
        case.updated_at = max(case.updated_at, self.now)
        text = jsontext.dumps(detail) if detail else "{}"
        event = _Event(case.id, case.version, case.workspace_id, case.position, case.updated_at, type, text, None, None)
        if isinstance(by, Hold):
            event.agent_id, event.run_id = by.setup.agent_id, by.run_id
        else:
            event.agent_id, event.run_id = case.agent_id, case.run_id
        if (person := by.person if isinstance(by, Hold) else by) is not None:
            event.actor, event.user_id = person.name, person.user_id
            case.attended = case.attended or (type in BY_HAND or None)
        self._events.append(event)
        self.touch(case)

    def touch(self, case: CaseState) -> None:
        if case.id not in self._new_cases:
            self._changed_cases[case.id] = case

    def move(self, case: CaseState, status: Status, *, reason: str | None = None, cause: str | None = None) -> None:
        if Status.FAILED in (status, case.status) and case.is_input:
            announce_inbox(case.workspace_id)
        counts = self._counts[case.workspace_id, case.queue_id]
        counts[case.status] -= 1
        counts[status] += 1
        if case.closed_at:
            self._sheet.of(case.queue_id)[Measure.REOPENED, ""] += 1
        elif case.postponed_until and status == Status.PENDING:
            self._sheet.of(case.queue_id, case.agent_id)[Measure.RETURNED, ""] += 1
        if status in CLOSED:
            self._closed.append(case)
        if not case.run_id and (case.status != Status.PENDING or case.blocked):
            case.since = self.now
        case.status, case.reason, case.cause = status, reason, cause
        case.closed_at = max(case.updated_at, self.now) if status in CLOSED else None
        case.postponed_until = case.requested_until = None
        case.lane = (case.agent_id or case.queue_id) if status == Status.PENDING else None
        if case.lane:
            self._lanes.add(case.lane)
        if case.turn and (status in CLOSED or status == Status.POSTPONED):
            self.give_up_turn(case)
        case.blocked = None
        if case.watched_by and status in CLOSED:
            hints.send(hints.Audience.DISPATCHER, ["sweep"])

    def give_up_turn(self, case: CaseState) -> None:
        """Or its place in the line for one."""
        if case.turn and not case.blocked:
            self._freed_turns.append(case.turn)
            self._lanes.add(case.queue_id)
        case.turn = None

    def arrive_closed(self, case: CaseState, status: Status, reason: str | None, cause: str | None) -> None:
        """For a new case that ended elsewhere. It is counted, but is no news for dashboards and alerts."""
        self.move(case, status, reason=reason, cause=cause)
        self._closed.pop()
        self._sheet.of(case.queue_id)[Measure.ARRIVED, ""] -= 1

    def new_children(self, parent: CaseState) -> list[CaseState]:
        """Those that this ledger has yet to save."""
        return [self.cases[each["case_id"]] for each in self._new_contents if each["parent_id"] == parent.id]

    def new_keys(self) -> dict[UUID, str | None]:
        return {each["case_id"]: each["key"] for each in self._new_contents}

    def unblock(self, case: CaseState) -> None:
        case.blocked, case.lane = None, case.agent_id or case.queue_id
        self._lanes.add(case.lane)
        self.touch(case)

    def pause_run(self, case: CaseState, status: RunStatus) -> None:
        """Free the run's slot but keep it open: WAITING on people, or READY to resume ahead of new cases."""
        assert case.run_id and case.agent_id  # noqa: PT018
        self.move(case, Status.NEEDS_INPUT if status == RunStatus.WAITING else Status.PENDING)
        case.lane = None
        Run.objects.filter(id=case.run_id).update(status=status, lease_expires_at=None)
        self.announce_slot(case.agent_id)

    def end_run(self, case: CaseState, status: RunStatus, *, settle_digest: str | None = None) -> None:
        """Free the case and the run's slot. Call it last, since a receipt holds the case as it is now."""
        assert case.run_id and not case.withholds  # noqa: PT018
        tally_run(self._sheet, case, self._holders[case.id.int], status, self.now)
        case.since, case.waited = None if case.closed_at else self.now, None
        run_id, case.run_id, case.attempt = case.run_id, None, 0
        case.added = case.urgent_signal = None
        receipt = receipt_of(case, settle_digest)
        self._ended_runs[run_id] = {"status": status, "ended_at": case.updated_at, "receipt": receipt}

    def announce_slot(self, agent_id: UUID) -> None:
        self._lanes.add(agent_id)

    def uncount(self, case: CaseState) -> None:
        """For a case whose rows are deleted."""
        self._counts[case.workspace_id, case.queue_id][case.status] -= 1

    def replace_data(self, case: CaseState, data: JsonObject, received: JsonObject | None = None) -> None:
        """Also stores the title and labels, as the ledger's contents have them."""
        content = self.contents[case.id]
        content.data_text = jsontext.dumps(data)
        search = search_text(case.queue_id, content.title, content.key, data)
        self._changed_contents[case.id] = {
            "title": content.title,
            "labels": content.labels,
            "data": content.data_text,
            "received": None if received is None else jsontext.dumps(received),
            "search": search,
        }

    def save(self) -> None:
        if not (self._events or self._changed_cases or self._counts):
            return
        for case in self._closed:
            tally_closing(self._sheet, case)
        counts = [
            {"workspace_id": workspace_id, "queue_id": queue_id, "status": status, "cases": cases}
            for (workspace_id, queue_id), changes in self._counts.items()
            for status, cases in changes.items()
            if cases
        ]
        statements.save(
            new_cases=jsontext.dumps(list(self._new_cases.values())),
            new_contents=jsontext.dumps(self._new_contents),
            case_ids=id_array(self._changed_cases),
            cases=jsontext.dumps(self._changed_cases),
            content_ids=id_array(self._changed_contents),
            contents=jsontext.dumps(self._changed_contents),
            run_ids=id_array(self._ended_runs),
            runs=jsontext.dumps(self._ended_runs),
            events=jsontext.dumps(self._events),
            counts=jsontext.dumps(counts),
            now=self.now,
            tallies=self._sheet.text(),
        )
        if self._freed_turns:
            self._lanes.update(lane for (lane,) in statements.pass_turns(turns=id_array(self._freed_turns)))
        places = {(case.workspace_id, case.queue_id) for case in self.cases.values()}
        announce(self._changed_cases, places)
        announce_lanes(self._lanes)


def receipt_of(case: CaseState, settle_digest: str | None) -> str | None:
    return jsontext.dumps({"digest": settle_digest, "case": case}) if settle_digest else None


def announce(case_ids: Iterable[UUID], places: set[tuple[UUID, UUID]]) -> None:
    """Tell open pages. `places` are pairs of workspace and queue."""
    changed = [topics.case(case_id) for case_id in case_ids]
    for workspace_id, queue_id in places:
        changed += [topics.workspace(workspace_id), topics.queue(queue_id)]
    hints.send(hints.Audience.WEB, changed)


def announce_inbox(workspace_id: UUID) -> None:
    """Tell open inboxes, and whoever makes notices."""
    hints.send(hints.Audience.WEB, [topics.requests(workspace_id)])
    hints.send(hints.Audience.DISPATCHER, ["chores"])


def announce_lanes(lanes: set[UUID]) -> None:
    """Tell whoever claims that a case or a slot is free."""
    if lanes:
        hints.send(hints.Audience.DISPATCHER)
        hints.send(hints.Audience.WEB, [topics.lane(lane) for lane in lanes])
