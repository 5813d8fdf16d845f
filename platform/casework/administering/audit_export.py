from collections.abc import Iterator
from typing import Literal

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from casework.exporting.writers import download, stream_rows
from workspaces import audit
from workspaces.actor import Actor
from workspaces.audit_reading import AuditFilter, describe_entries, entries, older_than
from workspaces.models import AuditEntry

AuditFormat = Literal["csv", "jsonl"]
COLUMNS = ("id", "at", "actor", "person", "api_key", "action", "subject", "subject_id", "changed", "before", "after")
# An entry may hold two whole documents.
BATCH = 200


def export_audit_log(*, actor: Actor, wanted: AuditFilter, format: AuditFormat) -> StreamingHttpResponse:
    found, workspace = entries(actor, wanted), actor.workspace
    given = {name: value for name, value in wanted if name in AuditFilter.model_fields and value is not None}
    audit.record(actor, "audit.exported", workspace.id, workspace.slug, after={"format": format} | given)
    return download(f"{workspace.slug}-audit-log", format, stream_rows(format, COLUMNS, _rows(found)))


def _rows(found: QuerySet[AuditEntry]) -> Iterator[list[object]]:
    batch = list(found[:BATCH])
    while batch:
        for entry in describe_entries(batch):
            yield [entry[column] for column in COLUMNS]
        batch = list(older_than(found, batch[-1])[:BATCH])
