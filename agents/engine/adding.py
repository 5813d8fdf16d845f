from collections.abc import Sequence
from uuid import UUID

import msgspec

from agents.engine import statements
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState, Hold
from core import db, jsontext, limits
from core.errors import Invalid
from core.ids import new_id
from core.jsontext import JsonObject
from queues.data import search_text
from queues.models import CaseKey, Queue
from queues.new_cases import NewCase, data_digest, key_digest
from queues.vocabulary import EventType, Priority
from workspaces.actor import Actor
from workspaces.roles import Permission


class Arrival(msgspec.Struct):
    """A case to add. A run's hold makes it a child of that run's case, whose content the ledger must have read."""

    workspace_id: UUID
    queue_id: UUID
    new: NewCase
    by: Actor | Hold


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
    ledger = Ledger()
    added = admit(ledger, [Arrival(queue.workspace_id, queue.id, new, actor) for new in cases], source)
    ledger.save()
    return added


def admit(ledger: Ledger, arrivals: Sequence[Arrival], source: JsonObject | None = None) -> list[Added]:
    results = [Added(new_id(), created=True) for _ in arrivals]
    duplicates = _use_keys(arrivals, results)
    for arrival, result in zip(arrivals, results, strict=True):
        if result.created:
            _create(ledger, arrival, result.id, source)
    if duplicates:
        _answer_duplicates(ledger, duplicates)
    return results


def _use_keys(arrivals: Sequence[Arrival], results: list[Added]) -> list[tuple[Arrival, Added, UUID]]:
    """Store the keys. Returns the arrivals whose key was taken, here or before, each with its key's digest."""
    keyed = [
        (arrival, result, key_digest(arrival.queue_id, arrival.new.key))
        for arrival, result in zip(arrivals, results, strict=True)
        if arrival.new.key is not None
    ]
    if not keyed:
        return []
    firsts = {
        digest: {
            "digest": digest,
            "workspace_id": arrival.workspace_id,
            "queue_id": arrival.queue_id,
            "case_id": result.id,
            "data_digest": data_digest(arrival.new.data),
        }
        for arrival, result, digest in reversed(keyed)
    }
    winners = {case_id for (case_id,) in statements.use_keys(keys=jsontext.dumps(list(firsts.values())))}
    for _, result, _ in keyed:
        result.created = result.id in winners
    return [entry for entry in keyed if not entry[1].created]


def _create(ledger: Ledger, arrival: Arrival, case_id: UUID, source: JsonObject | None) -> None:
    new = arrival.new
    parent = ledger.contents[arrival.by.case_id] if isinstance(arrival.by, Hold) else None
    case = CaseState(
        id=case_id,
        workspace_id=arrival.workspace_id,
        queue_id=arrival.queue_id,
        created_at=ledger.now,
        updated_at=ledger.now,
        position=ledger.position,
        priority=Priority[new.priority.upper()],
        due_at=new.due_at,
        lane=arrival.queue_id,
    )
    content = {
        "case_id": case_id,
        "workspace_id": arrival.workspace_id,
        "title": new.title,
        "key": new.key,
        "labels": new.labels,
        "correlation_id": parent.correlation_id if parent else new.correlation_id or case_id,
        "parent_id": parent and parent.case_id,
        "submitter_id": parent.submitter_id if parent else getattr(arrival.by, "user_id", None),
        "generation": parent.generation + 1 if parent else 0,
        "data": jsontext.dumps(new.data),
        "search": search_text(new.title, new.key, new.data),
    }
    ledger.create(case, content)
    ledger.record(case, EventType.CREATED, {"parent": parent.case_id} if parent else source, arrival.by)


def _answer_duplicates(ledger: Ledger, duplicates: list[tuple[Arrival, Added, UUID]]) -> None:
    """Name the first case for each, and put data that differs on its timeline, so that nothing is lost silently."""
    keys = CaseKey.objects.in_bulk({digest for _, _, digest in duplicates})
    news: list[tuple[Arrival, CaseKey]] = []
    for arrival, result, digest in duplicates:
        key, sent = keys[digest], data_digest(arrival.new.data)
        result.id, result.data_differs = key.case_id, sent != key.data_digest
        if result.data_differs and sent != key.noted_digest:
            key.noted_digest = sent
            news.append((arrival, key))
    ledger.lock({key.case_id for _, key in news})
    for arrival, key in news:
        if case := ledger.cases.get(key.case_id):
            detail = {"title": arrival.new.title, "data": arrival.new.data}
            ledger.record(case, EventType.DUPLICATED, detail, arrival.by)
    CaseKey.objects.bulk_create(
        {key for _, key in news}, update_conflicts=True, unique_fields=["digest"], update_fields=["noted_digest"]
    )
