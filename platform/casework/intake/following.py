"""Who may follow which imports, and the rows that one did not add."""

import itertools
from collections.abc import Iterator
from pathlib import PurePath
from uuid import UUID

from django.db.models import Manager, Q, QuerySet
from django.http import StreamingHttpResponse

from casework.exporting.writers import Format, download, in_chunks, stream_rows
from casework.intake.models import Import, ImportChunk, Rejections
from casework.intake.rows import REJECTED_LINE, REJECTED_REASON, Record
from core import jsontext
from core.errors import NotFound
from core.jsontext import JsonObject
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

NOT_REACHED = "The import stopped before this row."


def visible_imports(actor: Actor) -> QuerySet[Import]:
    """A key that may add but not read follows only its own. A draft is its uploader's alone."""
    if actor.api_key and not actor.may(Permission.VIEW):
        return actor.visible(Import, Permission.ADD_CASES).filter(api_key_id=actor.api_key.id)
    return actor.visible(Import).filter(~Q(status=Import.Status.DRAFT) | Q(uploader=actor.membership))


def find_import(actor: Actor, import_id: UUID) -> Import:
    if upload := visible_imports(actor).select_related("queue").filter(id=import_id).first():
        return upload
    raise NotFound(f'There is no import "{import_id}" in this workspace.')


def _records(batches: Manager[Rejections] | Manager[ImportChunk]) -> Iterator[Record]:
    after = -1
    while batch := batches.filter(number__gt=after).order_by("number").values_list("number", "records").first():
        after, records = batch
        yield from (Record(*record) for record in records)


def first_errors(upload: Import, most: int) -> list[JsonObject]:
    rejected = itertools.islice(_records(upload.rejections), min(most, upload.rejected))
    return [{"line": record.line, "detail": record.fault} for record in rejected]


def _not_added(upload: Import) -> Iterator[Record]:
    yield from _records(upload.rejections)
    if upload.status == Import.Status.FAILED:
        yield from (record._replace(fault=record.fault or NOT_REACHED) for record in _records(upload.chunks))


def download_rejected(*, actor: Actor, upload: Import) -> StreamingHttpResponse:
    """In the file's own format and columns, so that it can be mended and uploaded again."""
    upload = find_import(actor, upload.id)
    if upload.status == Import.Status.DRAFT:
        raise NotFound("This import has not started.")
    audit.record(
        actor, "import.rejected_rows_downloaded", upload.id, upload.file_name, after={"rows": upload.not_added}
    )
    plan, records = upload.plan, _not_added(upload)
    name = "".join(filter(str.isprintable, PurePath(upload.file_name).stem)).removesuffix("-rejected") + "-rejected"
    if plan.format in ("json", "jsonl"):
        objects = ({REJECTED_LINE: each.line, REJECTED_REASON: each.fault} | each.values for each in records)
        return download(name, "jsonl", in_chunks(jsontext.encode(each) + b"\n" for each in objects))
    columns = [REJECTED_LINE, REJECTED_REASON, *plan.columns, *[""] * plan.surplus]
    rows = (
        [line, fault, *map(values.get, plan.columns), *surplus, *[""] * (plan.surplus - len(surplus))]
        for line, values, fault, surplus in records
    )
    format: Format = "xlsx" if plan.format == "xlsx" else "csv"
    delimiter = plan.delimiter if plan.delimiter in (";", "\t", "|") else ","
    return download(name, format, stream_rows(format, columns, rows, delimiter=delimiter))
