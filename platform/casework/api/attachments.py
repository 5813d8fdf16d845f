from collections.abc import Sequence
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from rest_framework.request import Request

from agents import workers
from agents.engine import attaching
from agents.engine.adding import Added
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import File, Form, operation
from casework.api.paging import NumberPage, paged_by_place
from core import jsontext
from core.errors import Invalid, NotFound
from core.validation import parse, spell_path
from queues.attachments.describing import attachments_on, describe_attachment
from queues.attachments.models import Attachment
from queues.attachments.serving import INERT_TYPES, download
from queues.attachments.storing import UNKNOWN_TYPE
from queues.models import Case, Queue
from queues.new_cases import NewCase
from workspaces.actor import Actor
from workspaces.roles import Permission

ANY_FILE = File((UNKNOWN_TYPE, *INERT_TYPES))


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


def _listed(endpoint: Endpoint, attachments: Sequence[Attachment]) -> HttpResponse:
    return paged_by_place(endpoint, endpoint.query(NumberPage), [describe_attachment(each) for each in attachments])


def _attached(attachments: Sequence[Attachment]) -> HttpResponse:
    return reply({"attachments": [describe_attachment(each) for each in attachments]}, 201)


class CaseAttachmentsEndpoint(Endpoint):
    @operation("list_attachments", query=NumberPage, reply=shapes.Listed[shapes.Attachment])
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """List a case's attachments."""
        return _listed(self, attachments_on([self.actor.find(Case, id=id).id])[id])

    @operation("attach_files", body=Form(many_files=True), reply=shapes.Attached, status=201)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Attach files to a case."""
        self.actor.require(Permission.ADD_CASES, self.actor.find(Case, Permission.ADD_CASES, id=id))
        return _attached(attaching.attach_files(actor=self.actor, case_id=id, files=_files(request)))


class AttachmentEndpoint(Endpoint):
    @operation("download_attachment", reply=ANY_FILE)
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        """Download an attachment."""
        return download(self.actor.find(Attachment, id=id))

    @operation("remove_attachment", reply=shapes.Attachment)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """Remove an attachment."""
        attachment = self.actor.find(Attachment, id=id)
        described = describe_attachment(attachment)
        attaching.remove_attachment(actor=self.actor, attachment=attachment)
        return reply(described)


class RunAttachmentsEndpoint(Endpoint):
    @operation("list_run_attachments", query=NumberPage, reply=shapes.Listed[shapes.Attachment])
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """List the attachments of a run's case."""
        return _listed(self, attaching.attachments_of_run(workers.hold_for(actor=self.actor, run_id=id)))

    @operation("attach_files_in_run", body=Form(many_files=True), reply=shapes.Attached, status=201)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Attach files to a run's case."""
        hold = workers.hold_for(actor=self.actor, run_id=id)
        return _attached(attaching.attach_to_run(hold=hold, files=_files(request)))


class RunAttachmentEndpoint(Endpoint):
    @operation("download_run_attachment", reply=ANY_FILE)
    def get(self, request: Request, id: UUID, attachment: UUID) -> HttpResponseBase:
        """Download an attachment of a run's case."""
        for each in attaching.attachments_of_run(workers.hold_for(actor=self.actor, run_id=id)):
            if each.id == attachment:
                return download(each)
        raise NotFound("This run's case has no such attachment.")
