"""A queue's cases, filtered as its page filters them, as a file."""

from collections.abc import Iterator

from django.db.models import F, Func, IntegerField, QuerySet
from django.http import StreamingHttpResponse

from casework.exporting.case_table import CaseTable
from casework.exporting.writers import Format, download, in_chunks, stream_rows
from core import clock, jsontext, limits
from core.jsontext import JsonObject
from queues.finding import CaseFilter, find_cases
from queues.models import Case, CaseContent, Queue
from queues.schemas import fields_of
from queues.vocabulary import Priority
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

# Of data in memory at once.
PAGE_BYTES = 2 * limits.MEGABYTE


class Export(CaseFilter):
    format: Format = "csv"


def export_cases(*, actor: Actor, queue: Queue, wanted: Export) -> StreamingHttpResponse:
    actor.require(Permission.VIEW, queue)
    asked = wanted.model_dump(mode="json", exclude_none=True)
    audit.record(actor, "cases.exported", queue.id, queue.name, after=asked)
    chunks = _lines(actor, queue, wanted) if wanted.format == "jsonl" else _table(actor, queue, wanted)
    return download(f"{queue.slug}-{clock.now():%Y-%m-%d}", wanted.format, chunks)


def _lines(actor: Actor, queue: Queue, wanted: Export) -> Iterator[bytes]:
    return in_chunks(jsontext.encode(case) + b"\n" for page in _pages(actor, queue, wanted) for case in page)


def _table(actor: Actor, queue: Queue, wanted: Export) -> Iterator[bytes]:
    """The header needs every field's name, so the cases are read twice."""
    table = CaseTable()
    table.make_room_for(field.name for field in fields_of(queue.schema))
    for page in _pages(actor, queue, wanted):
        for case in page:
            table.make_room_for(case["data"])
        # Gives the thread to other downloads, and lets the server notice if the reader has left.
        yield b""
    rows = (table.row(case) for page in _pages(actor, queue, wanted) for case in page)
    yield from stream_rows(wanted.format, table.columns(), rows)


def _pages(actor: Actor, queue: Queue, wanted: Export) -> Iterator[list[JsonObject]]:
    before = None
    while cases := find_cases(actor, queue, wanted, limit=limits.PAGE, before=before):
        before = cases[-1].id
        size = Func(F("data"), function="octet_length", output_field=IntegerField())
        sizes = dict(_contents(cases).values_list("case_id", size))
        page: list[Case] = []
        held = 0
        for case in cases:
            page.append(case)
            if (held := held + sizes.get(case.id, 0)) >= PAGE_BYTES or case.id == before:
                yield _describe(page)
                page, held = [], 0


def _contents(cases: list[Case]) -> QuerySet[CaseContent]:
    return CaseContent.objects.filter(case_id__in=[case.id for case in cases])


def _describe(cases: list[Case]) -> list[JsonObject]:
    """Without those that retention has just removed."""
    rows = _contents(cases).values("case_id", "title", "key", "labels", "correlation_id", "data")
    contents = {row["case_id"]: row for row in rows}
    return [
        {
            "title": content["title"],
            "key": content["key"],
            "data": content["data"],
            "priority": Priority(case.priority).name.lower(),
            "labels": content["labels"],
            "due_at": case.due_at,
            "correlation_id": content["correlation_id"],
            "status": case.status,
            "reason": case.reason,
            "created_at": case.created_at,
            "id": case.id,
        }
        for case in cases
        if (content := contents.get(case.id))
    ]
