from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache
from uuid import UUID

import msgspec

from agents.engine import keys, waking
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState, Hold
from core import db, jsontext, limits
from core.errors import Invalid
from core.ids import new_id
from core.jsontext import JsonObject
from queues.data import search_text
from queues.models import CaseKey, Queue
from queues.new_cases import NewCase, data_digest, key_digest
from queues.vocabulary import Blocked, EventType, Priority, Status
from queues.working_time import Calendar, WorkingTime, parse_moment
from workspaces.actor import Actor
from workspaces.models import Workspace
from workspaces.roles import Permission


class Arrival(msgspec.Struct):
    """A case to add. A run's hold makes it a child of that run's case, whose content the ledger must have read."""

    workspace_id: UUID
    queue_id: UUID
    new: NewCase
    by: Actor | Hold
    is_input: bool = False

    @property
    def key_digest(self) -> UUID | None:
        return None if self.new.key is None else key_digest(self.queue_id, self.new.key)


class Added(msgspec.Struct, omit_defaults=True):
    id: UUID
    created: bool
    data_differs: bool = False


@db.atomic
def add_cases(*, actor: Actor, queue: Queue, cases: Sequence[NewCase], source: JsonObject | None = None) -> list[Added]:
    """`source` goes on each new case's first event, to say where it came from."""
    actor.require(Permission.ADD_CASES, queue)
    if len(cases) > limits.BATCH:
        raise Invalid.field("cases", f"Add at most {limits.BATCH:,} cases at a time.")
    return add_to(queue, cases, actor, source)


def add_to(queue: Queue, cases: Sequence[NewCase], actor: Actor, source: JsonObject | None) -> list[Added]:
    ledger = Ledger()
    ledger.room.knows(queue, actor.workspace.max_open_cases)
    arrivals = [Arrival(queue.workspace_id, queue.id, new, actor, queue.holds_inputs) for new in cases]
    ledger.schemas.check_new(((queue.id, new) for new in cases), listed_in="cases" if len(cases) > 1 else None)
    if ledger.room.is_limited(queue.id):
        ledger.room.take({queue.id: sum(are_new(arrivals))})
    added = admit(ledger, arrivals, source)
    ledger.save()
    return added


def are_new(arrivals: Sequence[Arrival]) -> list[bool]:
    """Whether each would make a case, and not just name the first with its key."""
    digests = [arrival.key_digest for arrival in arrivals]
    seen = keys.used([digest for digest in digests if digest])
    new = []
    for digest in digests:
        new.append(digest is None or digest not in seen)
        if digest:
            seen.add(digest)
    return new


def admit(ledger: Ledger, arrivals: Sequence[Arrival], source: JsonObject | None = None) -> list[Added]:
    results = [Added(new_id(), created=True) for _ in arrivals]
    duplicates, used = _use_keys(arrivals, results)
    calendar = cache(lambda workspace_id: Calendar(Workspace.objects.get(id=workspace_id)))
    for arrival, result in zip(arrivals, results, strict=True):
        if result.created:
            _create(ledger, arrival, result.id, source, calendar)
    if used.heirs:
        waking.hand_in_early_signals(ledger, used.heirs)
    if duplicates:
        _answer_duplicates(ledger, duplicates, used.taken)
    return results


def _use_keys(arrivals: Sequence[Arrival], results: list[Added]) -> tuple[list[tuple[Arrival, Added, UUID]], keys.Used]:
    """Store the keys. Returns the arrivals whose key was taken, here or before, each with its key's digest."""
    keyed = [
        (arrival, result, digest)
        for arrival, result in zip(arrivals, results, strict=True)
        if (digest := arrival.key_digest)
    ]
    if not keyed:
        return [], keys.Used(set(), {}, {})
    used = keys.use(
        {
            digest: keys.key_row(arrival.workspace_id, arrival.queue_id, digest, result.id, arrival.new.data)
            for arrival, result, digest in reversed(keyed)
        }
    )
    for _, result, _ in keyed:
        result.created = result.id in used.winners
    return [entry for entry in keyed if not entry[1].created], used


def _due_at(ledger: Ledger, arrival: Arrival, calendar: Callable[[UUID], Calendar]) -> datetime | None:
    if (due := arrival.new.due_at) is None and (usual := ledger.room.limits_of(arrival.queue_id).due_in):
        due = parse_moment(usual)
    if isinstance(due, WorkingTime):
        return calendar(arrival.workspace_id).after(ledger.now, due)
    return ledger.now + due if isinstance(due, timedelta) else due


def _create(
    ledger: Ledger, arrival: Arrival, case_id: UUID, source: JsonObject | None, calendar: Callable[[UUID], Calendar]
) -> None:
    new, parent, generation = arrival.new, None, 0
    case = CaseState(
        id=case_id,
        workspace_id=arrival.workspace_id,
        queue_id=arrival.queue_id,
        created_at=ledger.now,
        updated_at=ledger.now,
        position=ledger.position,
        priority=Priority[new.priority.upper()],
        status=Status.PENDING,
        version=0,
        attempt=0,
        postpones=0,
        handovers=0,
        losses=0,
        senders=[],
        due_at=_due_at(ledger, arrival, calendar),
        lane=arrival.queue_id,
        agent_id=arrival.queue_id if arrival.is_input else None,
    )
    if isinstance(arrival.by, Hold):
        parent, adder = ledger.contents[arrival.by.case_id], ledger.cases[arrival.by.case_id]
        source = {"input" if adder.is_input else "parent": adder.id}
        generation = 0 if adder.is_input else parent.generation + 1
        if adder.withholds:
            case.lane, case.blocked = None, Blocked.RELEASE
    content = {
        "case_id": case_id,
        "workspace_id": arrival.workspace_id,
        "title": new.title,
        "key": new.key,
        "labels": new.labels,
        "correlation_id": parent.correlation_id if parent else new.correlation_id or case_id,
        "parent_id": parent and parent.case_id,
        "submitter_id": parent.submitter_id if parent else getattr(arrival.by, "user_id", None),
        "generation": generation,
        "data": jsontext.dumps(new.data),
        "search": search_text(arrival.queue_id, new.title, new.key, new.data),
    }
    ledger.create(case, content, arrival.by.setup.agent_id if isinstance(arrival.by, Hold) else None)
    ledger.record(case, EventType.CREATED, source, arrival.by)


def _answer_duplicates(
    ledger: Ledger, duplicates: list[tuple[Arrival, Added, UUID]], taken: dict[UUID, CaseKey]
) -> None:
    """Name the first case for each, and put data that differs on its timeline, so that nothing is lost silently."""
    stored = taken | CaseKey.objects.in_bulk({digest for _, _, digest in duplicates} - taken.keys())
    news: list[tuple[Arrival, CaseKey]] = []
    for arrival, result, digest in duplicates:
        key, sent = stored[digest], data_digest(arrival.new.data)
        assert key.case_id
        result.id, result.data_differs = key.case_id, sent != key.data_digest
        if result.data_differs and sent != key.noted_digest:
            key.noted_digest = sent
            news.append((arrival, key))
    ledger.lock({key.case_id for _, key in news if key.case_id})
    for arrival, key in news:
        if key.case_id and (case := ledger.cases.get(key.case_id)):
            detail = {"title": arrival.new.title, "data": arrival.new.data}
            ledger.record(case, EventType.DUPLICATED, detail, arrival.by)
    CaseKey.objects.bulk_create(
        {key for _, key in news}, update_conflicts=True, unique_fields=["digest"], update_fields=["noted_digest"]
    )
