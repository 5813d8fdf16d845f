"""A queue's cases, filtered as its page filters them, as a file."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse

from casework.exporting.case_table import CaseTable
from casework.exporting.writers import Format, download, in_chunks, stream_rows
from casework.oversight.filters import Filter
from core import clock, db, jsontext, limits
from core.jsontext import JsonObject
from queues.finding import find_cases
from queues.models import Queue
from queues.schemas import fields_of
from queues.vocabulary import Priority
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

# Larger data is read one case at a time, which bounds the memory that a page takes.
PAGED_BYTES = 8 * 1024

_PRIORITIES = {priority.value: priority.name.lower() for priority in Priority}
# The ORM takes longer to build a list of a thousand ids than to write their rows.
_read_contents = db.Statement(
    "export_contents",
    """
    SELECT content.* FROM unnest(%(ids)s::uuid[]) AS wanted (id), LATERAL (
        SELECT case_id, title, key, labels, correlation_id, CASE WHEN octet_length(data) <= %(most)s THEN data END
        FROM queues_casecontent WHERE case_id = wanted.id LIMIT 1
    ) AS content
    """,
)


class Export(Filter):
    format: Format = "csv"


def export_cases(*, actor: Actor, queue: Queue, wanted: Export) -> StreamingHttpResponse:
    actor.require(Permission.VIEW, queue)
    asked = wanted.flat() | {"format": wanted.format}
    audit.record(actor, "cases.exported", queue.id, queue.name, after=asked)
    chunks = _lines(actor, queue, wanted) if wanted.format == "jsonl" else _table(actor, queue, wanted)
    return download(f"{queue.slug}-{clock.now():%Y-%m-%d}", wanted.format, chunks)


def _lines(actor: Actor, queue: Queue, wanted: Export) -> Iterator[bytes]:
    return in_chunks(jsontext.encode(case) + b"\n" for case in _cases(actor, queue, wanted))


def _table(actor: Actor, queue: Queue, wanted: Export) -> Iterator[bytes]:
    """The header needs every field's name, so the cases are read twice."""
    table = CaseTable()
    table.make_room_for(field.name for field in fields_of(queue.schema))
    for number, case in enumerate(_cases(actor, queue, wanted)):
        table.make_room_for(case["data"])
        if number % 250 == 0:
            # Gives the thread to other downloads, and lets the server notice if the reader has left.
            yield b""
    yield from stream_rows(wanted.format, table.columns(), map(table.row, _cases(actor, queue, wanted)))


def _cases(actor: Actor, queue: Queue, wanted: Export) -> Iterator[JsonObject]:
    """Without those that retention removes meanwhile."""
    before = None
    while cases := find_cases(actor, queue, wanted, limit=limits.PAGE, before=before):
        before = cases[-1].id
        contents = {row[0]: row[1:] for row in _read_contents(ids=[case.id for case in cases], most=PAGED_BYTES)}
        for case in cases:
            if case.id not in contents:
                continue
            title, key, labels, correlation_id, data = contents[case.id]
            if data is None:
                data = next((row[-1] for row in _read_contents(ids=[case.id], most=2**31 - 1)), None)
            if data is not None:
                yield {
                    "title": title,
                    "key": key,
                    "data": jsontext.loads(data),
                    "priority": _PRIORITIES[case.priority],
                    "labels": labels,
                    "due_at": case.due_at,
                    "correlation_id": correlation_id,
                    "status": case.status,
                    "reason": case.reason,
                    "created_at": case.created_at,
                    "id": case.id,
                }
