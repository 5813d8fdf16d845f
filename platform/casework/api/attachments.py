from collections.abc import Sequence
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from rest_framework.request import Request

from agents import workers
from agents.engine import attaching
from agents.engine.adding import Added
from casework.api.base import Endpoint, reply
from core import jsontext
from core.errors import Invalid, NotFound
from core.validation import parse, spell_path
from queues.attachments.describing import attachments_on, describe_attachment
from queues.attachments.models import Attachment
from queues.attachments.serving import download
from queues.models import Case, Queue
from queues.new_cases import NewCase
from workspaces.actor import Actor
from workspaces.roles import Permission


def is_form(request: Request) -> bool:
    return request.content_type.startswith("multipart/form-data")


def _files(request: Request, *fields: str) -> attaching.Files:
    """The form may hold `fields` beside them, and nothing else."""
    if not is_form(request) or "file" not in request.FILES:
        raise Invalid.field("file", 'Send files in the field "file" of a multipart form, as with curl -F file=@a.pdf.')
    for name in request.FILES.keys() - {"file"}:
        raise Invalid.field(spell_path([name]), 'Only the field "file" takes files.')
    for name in request.POST.keys() - set(fields):
        raise Invalid.field(spell_path([name]), "Give this part a file name." if name == "file" else "Unknown field.")
    return list(request.FILES.getlist("file"))


def add_from_form(actor: Actor, queue: Queue, request: Request) -> Added:
    if "case" not in request.POST:
        mend = """Send JSON, or a form with the case's JSON in this field, as with curl -F 'case=<case.json'."""
        raise Invalid.field("case", mend, code="malformed_json")
    files = _files(request, "case") if request.FILES or len(request.POST) > 1 else []
    if len(texts := request.POST.getlist("case")) != 1:
        raise Invalid.field("case", "Give this only once.")
    try:
        body = jsontext.read_untrusted(texts[0].encode(), unique_names=True)
    except ValueError as error:
        raise Invalid.field("case", f"This is not valid JSON. {error}", code="malformed_json") from None
    return attaching.add_case_with_files(actor=actor, queue=queue, case=parse(NewCase, body), files=files)


def _listed(attachments: Sequence[Attachment]) -> HttpResponse:
    return reply({"results": [describe_attachment(each) for each in attachments], "next": None})


def _attached(attachments: Sequence[Attachment]) -> HttpResponse:
    return reply({"attachments": [describe_attachment(each) for each in attachments]}, 201)


class CaseAttachmentsEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return _listed(attachments_on([self.actor.find(Case, id=id).id])[id])

    def post(self, request: Request, id: UUID) -> HttpResponse:
        self.actor.require(Permission.ADD_CASES, self.actor.find(Case, Permission.ADD_CASES, id=id))
        return _attached(attaching.attach_files(actor=self.actor, case_id=id, files=_files(request)))


class AttachmentEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        return download(self.actor.find(Attachment, id=id))

    def delete(self, request: Request, id: UUID) -> HttpResponse:
        attachment = self.actor.find(Attachment, id=id)
        described = describe_attachment(attachment)
        attaching.remove_attachment(actor=self.actor, attachment=attachment)
        return reply(described)


class RunAttachmentsEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return _listed(attaching.attachments_of_run(workers.hold_for(actor=self.actor, run_id=id)))

    def post(self, request: Request, id: UUID) -> HttpResponse:
        hold = workers.hold_for(actor=self.actor, run_id=id)
        return _attached(attaching.attach_to_run(hold=hold, files=_files(request)))


class RunAttachmentEndpoint(Endpoint):
    def get(self, request: Request, id: UUID, attachment: UUID) -> HttpResponseBase:
        for each in attaching.attachments_of_run(workers.hold_for(actor=self.actor, run_id=id)):
            if each.id == attachment:
                return download(each)
        raise NotFound("This run's case has no such attachment.")
