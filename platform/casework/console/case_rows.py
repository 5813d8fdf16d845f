from collections.abc import Sequence
from datetime import datetime
from typing import Any

from casework.console.page import Page
from casework.oversight.filters import AT_RISK_SHARE
from core.jsontext import JsonObject
from core.text import clip
from queues.models import Case, CaseContent, Queue
from queues.schemas import Field, fields_of
from queues.vocabulary import Priority

COLUMNS = 4
CELL_CHARS = 100


def columns_of(queue: Queue, chosen: Sequence[str] = ()) -> list[Field]:
    known = {field.name: field for field in fields_of(queue.schema)}
    named = [known.get(name) or fields_of({"properties": {name: {}}})[0] for name in chosen]
    return named or [field for field in known.values() if field.type != "other"][:COLUMNS]


def lateness(case: Case, now: datetime) -> str:
    if case.due_at is None or case.closed_at:
        return ""
    if case.due_at <= now:
        return "Overdue"
    return "At risk" if case.due_at - now <= (case.due_at - case.created_at) * AT_RISK_SHARE else ""


def _cell(column: Field, value: Any) -> JsonObject:
    """An old case may hold anything there."""
    if isinstance(value, bool):
        text = "Yes" if value else "No"
    else:
        text = "" if value is None else "…" if isinstance(value, dict | list) else clip(str(value), CELL_CHARS)
    return {"label": column.title, "text": text, "is_number": column.type in ("number", "integer")}


def case_rows(page: Page, cases: Sequence[Case], columns: Sequence[Field] = ()) -> list[JsonObject]:
    """For components/case_row.html. Unlike `describe_cases`, it reads the data only for `columns`."""
    wanted = ("title", "key", "labels", *(["data"] if columns else []))
    contents = page.actor.visible(CaseContent).only(*wanted).in_bulk([case.id for case in cases])
    return [
        {
            "id": case.id,
            "title": content.title,
            "key": content.key,
            "labels": content.labels,
            "cells": [_cell(column, content.data.get(column.name)) for column in columns],
            "status": case.status,
            "late": lateness(case, page.now),
            "priority": Priority(case.priority).name.lower(),
            "agent": agent.name if (agent := page.agents_by_id.get(case.agent_id)) else "",
            "created_at": case.created_at,
        }
        for case in cases
        if (content := contents.get(case.id))
    ]
