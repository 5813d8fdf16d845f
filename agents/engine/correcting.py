"""A person's edit corrects the data as received too, or a tool's pinned argument would repeat the mistake."""

from typing import Any
from uuid import UUID

from core import jsontext
from core.jsontext import JsonObject
from queues.models import Event
from queues.vocabulary import EventType
from workspaces.actor import Actor
from workspaces.roles import Scope

_ABSENT: Any = object()


def is_worker(actor: Actor) -> bool:
    """A key that works cases must not loosen the checks on that work, whatever other scopes it has."""
    return actor.api_key is not None and Scope.WORK in actor.api_key.scopes


def _carried_over(received: Any, before: Any, after: Any) -> Any:
    if isinstance(before, dict) and isinstance(after, dict):
        result = dict(received) if isinstance(received, dict) else {}
        for name in before | after:
            value = _carried_over(result.get(name, _ABSENT), before.get(name, _ABSENT), after.get(name, _ABSENT))
            if value is _ABSENT:
                result.pop(name, None)
            else:
                result[name] = value
        return result if result or isinstance(received, dict) else received
    if before is not _ABSENT and after is not _ABSENT and jsontext.encode(before) == jsontext.encode(after):
        return received
    if isinstance(before, list) and isinstance(after, list):
        if isinstance(received, list) and len(received) == len(before) == len(after):
            return list(map(_carried_over, received, before, after))
        # An agent has added or removed items, so none can be matched with one that was received.
        if received is _ABSENT or jsontext.encode(received) != jsontext.encode(before):
            return received
    return after


def corrected(received: JsonObject, before: JsonObject, after: JsonObject) -> JsonObject:
    """Only the values that the person changed: what an agent wrote beside them, at any depth, stays out."""
    result: JsonObject = _carried_over(received, before, after)
    return result


def _corrections(case_id: UUID) -> list[Event]:
    edits = Event.objects.filter(case_id=case_id, type=EventType.UPDATED, user_id__isnull=False).order_by("seq")
    return [event for event in edits if "was_received" in event.detail]


def correctors(case_id: UUID) -> set[UUID | None]:
    """They have had as much say in what the case asks for as its submitter."""
    return {event.user_id for event in _corrections(case_id)}


def overwritten(case_id: UUID) -> JsonObject:
    """The first value of each received field that people have since changed or removed."""
    first: JsonObject = {}
    for event in _corrections(case_id):
        first = event.detail["was_received"] | first
    return first
