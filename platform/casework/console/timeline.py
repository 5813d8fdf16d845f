"""A case's events, made ready for the templates in console/events/, which are named after their types."""

from collections.abc import Collection
from typing import Annotated
from uuid import UUID

from django.db.models import F, QuerySet, Sum
from pydantic import Field

from agents.describing import as_seen_by
from agents.models import Run
from casework.console.page import Page
from core.jsontext import JsonObject
from core.validation import Input
from queues.data import merge
from queues.models import Case, CaseContent, Event
from queues.vocabulary import AS_INPUT, EventType

LISTED = 12
ENDS_A_RUN = {
    *(EventType.COMPLETED, EventType.FAILED, EventType.POSTPONED, EventType.HANDED_OVER, EventType.CANCELED),
    *(EventType.RUN_LOST, EventType.RUN_RELEASED, *AS_INPUT.values()),
} - {EventType.INPUT_RECEIVED}


class Stretch(Input):
    """Which part of a long log to show."""

    until: Annotated[int, Field(strict=False, ge=1)] | None = None


def timeline_entries(page: Page, events: QuerySet[Event]) -> list[JsonObject]:
    """`events` are of one case."""
    entries, received, seen = [], None, as_seen_by(page.actor, events)
    of_input = bool(seen) and Case.objects.filter(id=seen[0].case_id, queue_id=F("agent_id")).exists()
    ended = _ended_runs({event.run_id for event in seen if event.run_id and event.type in ENDS_A_RUN})
    for event in seen:
        detail = event.detail
        entry = {
            "event": event,
            "detail": detail,
            "ended": ended.get(event.run_id) if event.type in ENDS_A_RUN else None,
            "noun": "input" if of_input else "case",
            "templates": [f"console/events/{event.type}.html", "console/events/other.html"],
            "agent": page.agents_by_id.get(event.agent_id),
            "url": page.url("event-detail", event.case_id, event.seq),
        }
        if event.type == EventType.UPDATED:
            entry |= _first_of([*map(_in_words, detail.get("properties", {}).items()), *detail["changes"].items()])
        elif event.type == EventType.RUN_ADDED_CASES:
            entry |= _first_of(detail["cases"]) | {"created": sum(case["created"] for case in detail["cases"])}
        elif event.type == EventType.DUPLICATED:
            received = _received(page, event) if received is None else received
            _, differences = merge(received, detail["data"], [name for name in received if name not in detail["data"]])
            entry |= _first_of(list(differences))
            entry["differing"] = {name: detail["data"][name] for name in entry["listed"] if name in detail["data"]}
        entries.append(entry)
    return entries


def _ended_runs(run_ids: Collection[UUID]) -> dict[UUID | None, JsonObject]:
    runs = Run.objects.filter(id__in=run_ids).exclude(ended_at=None).values_list("id", "started_at", "ended_at")
    return {
        run_id: {"seconds": (ended - started).total_seconds(), "cost": cost}
        for run_id, started, ended, cost in runs.annotate(Sum("steps__cost"))
    }


def _in_words(change: tuple[str, JsonObject]) -> tuple[str, JsonObject]:
    return "Due" if change[0] == "due_at" else change[0].title(), change[1]


def _first_of(items: list[object]) -> JsonObject:
    return {"listed": items[:LISTED], "unlisted": len(items[LISTED:])}


def _received(page: Page, event: Event) -> JsonObject:
    content = page.actor.find(CaseContent, case_id=event.case_id)
    data: JsonObject = content.data if content.received is None else content.received
    return data
