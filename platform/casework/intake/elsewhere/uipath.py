"""The CSV file from which UiPath Orchestrator uploads queue items in bulk."""

from collections.abc import Set
from dataclasses import replace
from datetime import datetime

from agents.engine.carrying_over import Standing
from casework.exporting.cells import spell
from casework.intake.elsewhere.cells import Cells, as_title, word
from core.jsontext import JsonObject
from queues.new_cases import data_digest
from queues.vocabulary import Status

NAME = "UiPath"
COLUMNS = ("reference", "deadline", "postpone", "priority")
TIMES = ("deadline", "postpone")
PRIORITIES = {"": "normal", "low": "low", "normal": "normal", "high": "high", "1": "low", "2": "normal", "3": "high"}
# Beside a status, these mark an export of transactions. It has an upload's columns too, but holds finished items.
OF_AN_EXPORT = {"revision", "robot", "specific_data", "retry_no."}
NOT_NEW = "is not New, so this item is finished or was begun in UiPath. To have it worked here, set it to New."


def fits(columns: Set[str]) -> bool:
    """Each column is optional there, but any table might have a reference and a priority."""
    return len(columns & set(COLUMNS)) >= (2 if "postpone" in columns else 3)


def data(cells: Cells) -> JsonObject:
    return cells.others()


def _require_new(cells: Cells) -> None:
    headers = {word(header): header for header in cells.values}
    if "status" in headers and not OF_AN_EXPORT.isdisjoint(headers):
        exported = replace(cells, headers=headers)
        if word(exported.text("status")) != "new":
            raise exported.fault("status", NOT_NEW)


def standing(cells: Cells, now: datetime) -> Standing:
    _require_new(cells)
    until, was = cells.time("postpone"), cells.noted("reference")
    return (
        Standing(NAME, Status.POSTPONED, was, until) if until and until > now else Standing(NAME, Status.PENDING, was)
    )


def fingerprint(cells: Cells) -> str:
    """Of what the row means, so that it is the same after a spreadsheet has respelled its dates."""
    fields = {name.casefold(): text for name, cell in cells.others().items() if (text := spell(cell).strip())}
    return data_digest({"data": fields, "times": [cells.time(column) for column in TIMES]}).hex


def properties(cells: Cells, *, shared_references: bool) -> JsonObject:
    key = reference = cells.text("reference")
    if shared_references or not reference:
        key = f"{reference}|{fingerprint(cells)}".removeprefix("|")
    texts = [spell(cell).strip() for cell in cells.others().values()]
    titles = [text for name, text in zip(cells.others(), texts, strict=True) if name.casefold() == "title"]
    return {
        "title": as_title(next(filter(None, (*titles, reference, *texts)), "")),
        "key": key,
        "priority": cells.choice("priority", PRIORITIES | {"none": "none", "medium": "medium"}),
        "due_at": cells.time("deadline"),
    }
