from collections.abc import Sequence
from typing import Any, cast
from uuid import UUID

from django.http import HttpResponse, QueryDict, StreamingHttpResponse
from rest_framework.request import Request

from casework.api.base import Endpoint, reply
from casework.api.paging import Page, paged
from casework.exporting.cases import Export, export_cases
from casework.intake.following import download_rejected, find_import, first_errors, visible_imports
from casework.intake.importing import cancel_import
from casework.intake.models import Import
from casework.intake.options import delimiter_name, read_options
from casework.intake.previewing import Preview, preview_import
from casework.intake.uploading import start_import
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import Id, Input
from queues.models import Queue
from workspaces.roles import Permission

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
        "title_column": plan and plan.title_column,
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
    def get(self, request: Request, slug: str) -> HttpResponse:
        looking_to = Permission.VIEW if self.actor.may(Permission.VIEW) else Permission.ADD_CASES
        queue, page = self.actor.find(Queue, looking_to, slug=slug), self.query(ImportsPage)
        uploads = visible_imports(self.actor).filter(queue=queue).exclude(status=Import.Status.DRAFT)
        uploads = uploads.filter(id__lt=page.cursor) if page.cursor else uploads
        return paged(
            self, page, list(uploads.select_related("queue").order_by("-id")[: page.limit + 1]), _summaries, "id"
        )

    def post(self, request: Request, slug: str) -> HttpResponse:
        return reply(describe_import(start_import(**_uploaded(self, slug))), 202)


class PreviewEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        return reply(describe_preview(preview_import(**_uploaded(self, slug))))


class ImportEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return reply(describe_import(find_import(self.actor, id)))


class CancelImportEndpoint(Endpoint):
    def post(self, request: Request, id: UUID) -> HttpResponse:
        upload = find_import(self.actor, id)
        self.body(Input)
        return reply(describe_import(cancel_import(actor=self.actor, upload=upload)))


class RejectedRowsEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        return download_rejected(actor=self.actor, upload=find_import(self.actor, id))


class ExportEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        return export_cases(actor=self.actor, queue=self.actor.find(Queue, slug=slug), wanted=self.query(Export))
