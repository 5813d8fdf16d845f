"""A case's events, made ready for the templates in console/events/, which are named after their types."""

from typing import Annotated

from django.db.models import F, QuerySet
from pydantic import Field

from agents.describing import as_seen_by
from casework.console.page import Page
from core.jsontext import JsonObject
from core.validation import Input
from queues.data import merge
from queues.models import Case, CaseContent, Event
from queues.vocabulary import EventType

LISTED = 12


class Stretch(Input):
    """Which part of a long log to show."""

    until: Annotated[int, Field(strict=False, ge=1)] | None = None


def timeline_entries(page: Page, events: QuerySet[Event]) -> list[JsonObject]:
    """`events` are of one case."""
    entries, received, seen = [], None, as_seen_by(page.actor, events)
    of_input = bool(seen) and Case.objects.filter(id=seen[0].case_id, queue_id=F("agent_id")).exists()
    for event in seen:
        detail = event.detail
        entry = {
            "event": event,
            "detail": detail,
            "noun": "input" if of_input else "case",
            "templates": [f"console/events/{event.type}.html", "console/events/other.html"],
            "agent": page.agents_by_id.get(event.agent_id),
            "url": page.url("event-detail", event.case_id, event.seq),
        }
        if event.type == EventType.UPDATED:
            entry |= _first_of(list(detail["changes"].items()))
        elif event.type == EventType.RUN_ADDED_CASES:
            entry |= _first_of(detail["cases"]) | {"created": sum(case["created"] for case in detail["cases"])}
        elif event.type == EventType.DUPLICATED:
            received = _received(page, event) if received is None else received
            _, differences = merge(received, detail["data"], [name for name in received if name not in detail["data"]])
            entry |= _first_of(list(differences))
            entry["differing"] = {name: detail["data"][name] for name in entry["listed"] if name in detail["data"]}
        entries.append(entry)
    return entries


def _first_of(items: list[object]) -> JsonObject:
    return {"listed": items[:LISTED], "unlisted": len(items[LISTED:])}


def _received(page: Page, event: Event) -> JsonObject:
    content = page.actor.find(CaseContent, case_id=event.case_id)
    data: JsonObject = content.data if content.received is None else content.received
    return data
