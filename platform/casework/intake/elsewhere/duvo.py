"""Duvo's export of a queue's cases, as CSV."""

from collections.abc import Set
from contextlib import suppress
from datetime import datetime

from agents.engine.carrying_over import Standing
from casework.intake.elsewhere.cells import Cells, as_title
from core import jsontext
from core.jsontext import JsonObject
from queues.vocabulary import CLOSED, HELD, Cause, Status

NAME = "Duvo"
COLUMNS = (
    *("id", "title", "status", "priority", "labels"),
    *("created_at", "updated_at", "completed_at", "postponed_to", "data"),
)
TIMES = ("postponed_to",)
STATUSES = {status.value: status for status in Status} | {
    "claimed": Status.IN_PROGRESS,
    # Completed, and passed by an evaluation.
    "success": Status.COMPLETED,
    "cancelled": Status.CANCELED,
}
PRIORITIES = {"": "normal"} | {name: name for name in ("none", "medium", "high", "low", "normal")}
UNDER_WAY = "This case was being worked in Duvo when it was exported. It may have been acted on: check, then retry."
FAILED = "This case failed in Duvo, whose export does not say why. Look it up there, then retry or cancel it."


def fits(columns: Set[str]) -> bool:
    """Also with a column or two removed, since read as a plain table its finished cases would be worked again."""
    if "postponed_to" in columns and len(columns & set(COLUMNS)) >= len(COLUMNS) - 2:
        return True
    return columns >= {"id", "title", "status", "data"} and not columns.isdisjoint({"completed_at", "postponed_to"})


def _json(text: str) -> object:
    with suppress(ValueError):
        return jsontext.read_untrusted(text.encode(), unique_names=True)
    return None


def data(cells: Cells) -> JsonObject:
    """Duvo's data is any text. A column that someone added to the file is a field too."""
    text = cells.text("data")
    fields = read if isinstance(read := _json(text), dict) else {"text": text} if text else {}
    if both := fields.keys() & cells.others().keys():
        raise cells.fault("data", f'has a field "{min(both)}", which is a column too. Rename the column.')
    return fields | cells.others()


def _label(cells: Cells, label: object) -> str:
    """There a label is a value, with or without a key."""
    if isinstance(label, dict) and isinstance(label.get("value"), str):
        return f"{label['key']}:{label['value']}" if label.get("key") else label["value"]
    if not isinstance(label, str):
        raise cells.fault("labels", "is not a list of labels.")
    return label.strip()


def _labels(cells: Cells) -> list[str]:
    if not isinstance(listed := _json(text := cells.text("labels")), list):
        listed = text.split(next((mark for mark in ";|\n" if mark in text), ","))
    return list(dict.fromkeys(filter(None, (_label(cells, label) for label in listed))))


def standing(cells: Cells, now: datetime) -> Standing:
    status = cells.choice("status", STATUSES)
    was = cells.noted("status", "priority", "created_at", "updated_at", "completed_at")
    if status in CLOSED:
        return Standing(NAME, status, was, reason=FAILED if status == Status.FAILED else None)
    if status in HELD:
        return Standing(NAME, Status.FAILED, was, reason=UNDER_WAY, cause=Cause.WORKER_LOST)
    if cells.text("completed_at"):
        raise cells.fault("completed_at", f"says that this {status} case is finished. Clear it, or mend the status.")
    if (until := cells.time("postponed_to")) is None and status == Status.POSTPONED:
        raise cells.fault("status", 'needs a time in "postponed_to".')
    return (
        Standing(NAME, Status.POSTPONED, was, until) if until and until > now else Standing(NAME, Status.PENDING, was)
    )


def properties(cells: Cells) -> JsonObject:
    if not (key := cells.text("id")):
        raise cells.fault("id", "is blank, so the case could not be told from one that is here already.")
    return {
        "title": as_title(cells.text("title") or key),
        "key": key,
        "priority": cells.choice("priority", PRIORITIES),
        "labels": _labels(cells),
    }
