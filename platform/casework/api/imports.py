from collections.abc import Sequence
from typing import Any, cast
from uuid import UUID

from django.http import HttpResponse, QueryDict, StreamingHttpResponse
from rest_framework.request import Request

from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import File, Form, operation
from casework.api.paging import Page, paged
from casework.exporting.cases import Export, export_cases
from casework.exporting.writers import CONTENT_TYPES
from casework.intake.following import download_rejected, find_import, first_errors, visible_imports
from casework.intake.importing import cancel_import
from casework.intake.models import Import
from casework.intake.options import ImportOptions, delimiter_name, read_options
from casework.intake.previewing import Preview, preview_import
from casework.intake.uploading import start_import
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import Id
from queues.models import Queue
from workspaces.roles import Permission

TABLE = File(tuple(CONTENT_TYPES.values()))
SEND_A_FILE = 'Upload one file in the field "file" of a multipart form, as with curl -F file=@cases.csv.'


def _summary(upload: Import) -> JsonObject:
    return {
        "id": upload.id,
        "status": upload.status,
        "waiting": upload.retry_at is not None,
        "queue": upload.queue.slug,
        "file_name": upload.file_name,
        "rows": upload.rows,
        "created": upload.created,
        "duplicates": upload.duplicates,
        "rejected": upload.rejected,
        "reason": upload.reason or None,
        "created_at": upload.created_at,
    }


def _summaries(uploads: Sequence[Import]) -> list[JsonObject]:
    return list(map(_summary, uploads))


def describe_import(upload: Import) -> JsonObject:
    return _summary(upload) | {"errors": first_errors(upload, limits.IMPORT_ERRORS)}


def describe_preview(preview: Preview) -> JsonObject:
    survey, source, plan = preview.survey, preview.survey.source, preview.plan
    return {
        "question": preview.question and preview.question.document(),
        "format": source.format,
        "sheets": source.sheets,
        "sheet": source.sheet,
        "encoding": source.encoding,
        "delimiter": delimiter_name(source.delimiter),
        "header_line": source.header_line,
        "columns": survey.choices,
        "origin": plan and survey.recognition and survey.recognition.describe(),
        "title_column": (plan and plan.title_column) or None,
        "key_columns": plan and plan.key_columns,
        "fields": plan and {column: target.name for column, target in plan.targets.items()},
        "rows": plan and survey.rows,
        "sample": [
            {"line": line, "case": case and dict(case), "error": fault} for line, case, fault in preview.outcomes
        ],
    }


def _uploaded(endpoint: Endpoint, slug: str) -> dict[str, Any]:
    actor, request = endpoint.actor, endpoint.request
    queue = actor.find(Queue, Permission.ADD_CASES, slug=slug)
    if not request.content_type.startswith("multipart/form-data") or "file" not in request.FILES:
        raise Invalid.field("file", SEND_A_FILE)
    # DRF merges the files into the fields, so a file under another name is an unknown field too.
    options = read_options(cast(QueryDict, request.data), ignoring=("file",))
    [file] = request.FILES.getlist("file")
    return {"actor": actor, "queue": queue, "file_name": file.name, "file": file, "options": options}


class ImportsPage(Page):
    cursor: Id | None = None


class QueueImportsEndpoint(Endpoint):
    @operation("list_imports", query=ImportsPage, reply=shapes.Listed[shapes.ImportSummary])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """List a queue's imports. Newest first."""
        looking_to = Permission.VIEW if self.actor.may(Permission.VIEW) else Permission.ADD_CASES
        queue, page = self.actor.find(Queue, looking_to, slug=slug), self.query(ImportsPage)
        uploads = visible_imports(self.actor).filter(queue=queue).exclude(status=Import.Status.DRAFT)
        uploads = uploads.filter(id__lt=page.cursor) if page.cursor else uploads
        return paged(
            self, page, list(uploads.select_related("queue").order_by("-id")[: page.limit + 1]), _summaries, "id"
        )

    @operation("start_import", body=Form(ImportOptions), reply=shapes.Import, status=202)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Import a CSV, Excel or JSON file. It goes on in the background."""
        return reply(describe_import(start_import(**_uploaded(self, slug))), 202)


class PreviewEndpoint(Endpoint):
    @operation("preview_import", body=Form(ImportOptions), reply=shapes.ImportPreview, costly=True)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Show how a file would be imported. Nothing is stored."""
        return reply(describe_preview(preview_import(**_uploaded(self, slug))))


class ImportEndpoint(Endpoint):
    @operation("get_import", reply=shapes.Import)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show how far an import has got."""
        return reply(describe_import(find_import(self.actor, id)))


class CancelImportEndpoint(Endpoint):
    @operation("cancel_import", reply=shapes.Import)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Cancel an import. Cases that it has added stay."""
        upload = find_import(self.actor, id)
        return reply(describe_import(cancel_import(actor=self.actor, upload=upload)))


class RejectedRowsEndpoint(Endpoint):
    @operation("download_rejected_rows", reply=TABLE, costly=True)
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        """Download the rows that an import did not add."""
        return download_rejected(actor=self.actor, upload=find_import(self.actor, id))


class ExportEndpoint(Endpoint):
    @operation("export_cases", query=Export, reply=TABLE, costly=True)
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """Export a queue's cases."""
        return export_cases(actor=self.actor, queue=self.actor.find(Queue, slug=slug), wanted=self.query(Export))
