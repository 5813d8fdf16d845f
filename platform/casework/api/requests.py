from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request as HttpRequest

from agents import workers
from agents.models import Request
from agents.requests.answering import Answer, answer_request
from agents.requests.asking import NewRequest
from agents.requests.audience import inbox
from agents.requests.describing import describe_requests
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import Page, paged
from core.validation import Id
from workspaces.members import Absence, describe_member, set_absence
from workspaces.roles import Permission


class RequestPage(Page):
    status: Annotated[Request.Status, Field(strict=False)] | None = None
    case: Id | None = None
    input: Id | None = None
    mine: Annotated[bool, Field(strict=False)] = False
    cursor: Id | None = None


class RequestsEndpoint(Endpoint):
    @operation("list_requests", query=RequestPage, reply=shapes.Listed[shapes.Request])
    def get(self, request: HttpRequest) -> HttpResponse:
        """List questions and approvals. Oldest first. `mine` keeps to your inbox."""
        page = self.query(RequestPage)
        filters = {"status": page.status, "case_id": page.case or page.input, "id__gt": page.cursor}
        requests = inbox(self.actor) if page.mine else self.actor.visible(Request)
        requests = requests.filter(**{field: value for field, value in filters.items() if value})
        return paged(self, page, list(requests.order_by("id")[: page.limit + 1]), describe_requests, "id")


class RequestEndpoint(Endpoint):
    @operation("get_request", reply=shapes.Request)
    def get(self, request: HttpRequest, id: UUID) -> HttpResponse:
        """Show a request."""
        return reply(describe_requests([self.actor.find(Request, id=id)])[0])


class AnswerEndpoint(Endpoint):
    @operation(
        "answer_request", body=Answer, example={"decision": "approve", "comment": "Checked"}, reply=shapes.Request
    )
    def post(self, request: HttpRequest, id: UUID) -> HttpResponse:
        """Answer a request. Give `decision` to an approval and `answer` to a question. A second answer gets 409."""
        answered = answer_request(actor=self.actor, request=self.actor.find(Request, id=id), answer=self.body(Answer))
        return reply(describe_requests([answered])[0])


class RunRequestsEndpoint(Endpoint):
    mid_run = True

    @operation(
        "raise_request",
        body=NewRequest,
        example={"kind": "approval", "title": "Refund 250?", "arguments": {"amount": 250}},
        reply=shapes.Request,
        status=201,
    )
    def post(self, request: HttpRequest, id: UUID) -> HttpResponse:
        """Ask people. The lease is suspended, and the run is claimed again once they have answered."""
        raised = workers.raise_request(actor=self.actor, run_id=id, new=self.body(NewRequest))
        return reply(describe_requests([raised])[0], 201)


class MeEndpoint(Endpoint):
    @operation("get_me", reply=shapes.Member)
    def get(self, request: HttpRequest) -> HttpResponse:
        """Show the member whose key this is."""
        self.actor.require(Permission.VIEW)
        assert self.actor.membership
        return reply(describe_member(self.actor.membership))


class AbsenceEndpoint(Endpoint):
    @operation(
        "set_absence",
        body=Absence,
        example={"deputy": "deputy@example.com", "until": "2030-01-31T09:00:00Z"},
        reply=shapes.Member,
    )
    def put(self, request: HttpRequest) -> HttpResponse:
        """Name a deputy while you are away."""
        return reply(describe_member(set_absence(actor=self.actor, absence=self.body(Absence))))

    @operation("end_absence", reply=shapes.Member)
    def delete(self, request: HttpRequest) -> HttpResponse:
        """End your absence."""
        return reply(describe_member(set_absence(actor=self.actor, absence=None)))
