from typing import cast
from uuid import UUID

from django.http import HttpResponse, QueryDict
from rest_framework.request import Request

from casework.api.base import Endpoint, reply
from casework.intake.importing import ImportOptions, start_import
from casework.intake.models import Import
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import parse, spell_path
from queues.models import Queue

SEND_A_FILE = 'Upload one CSV file in the field "file" of a multipart form, as with curl -F file=@cases.csv.'


def describe_import(upload: Import) -> JsonObject:
    return {
        "id": upload.id,
        "status": upload.status,
        "queue": upload.queue.slug,
        "file_name": upload.file_name,
        "rows": upload.rows,
        "created": upload.created,
        "duplicates": upload.duplicates,
        "rejected": upload.rejected,
        "errors": upload.errors,
        "reason": upload.reason or None,
        "created_at": upload.created_at,
    }


class QueueImportsEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        queue = self.actor.find(Queue, slug=slug)
        if not request.content_type.startswith("multipart/form-data") or "file" not in request.FILES:
            raise Invalid.field("file", SEND_A_FILE)
        # DRF merges the files into the fields, so a file under another name is an unknown field too.
        form = cast(QueryDict, request.data)
        for name, values in form.lists():
            if len(values) > 1:
                raise Invalid.field(spell_path([name]), "Give this only once.")
        options = parse(ImportOptions, {name: form[name] for name in form if name != "file"})
        [file] = request.FILES.getlist("file")
        name, content = file.name or "", file.read()
        upload = start_import(actor=self.actor, queue=queue, file_name=name, content=content, options=options)
        return reply(describe_import(upload), 202)


class ImportEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return reply(describe_import(self.actor.find(Import, id=id)))
