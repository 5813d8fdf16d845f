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
from casework.api.base import Endpoint, reply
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
    def get(self, request: HttpRequest) -> HttpResponse:
        page = self.query(RequestPage)
        filters = {"status": page.status, "case_id": page.case or page.input, "id__gt": page.cursor}
        requests = inbox(self.actor) if page.mine else self.actor.visible(Request)
        requests = requests.filter(**{field: value for field, value in filters.items() if value})
        return paged(self, page, list(requests.order_by("id")[: page.limit + 1]), describe_requests, "id")


class RequestEndpoint(Endpoint):
    def get(self, request: HttpRequest, id: UUID) -> HttpResponse:
        return reply(describe_requests([self.actor.find(Request, id=id)])[0])


class AnswerEndpoint(Endpoint):
    def post(self, request: HttpRequest, id: UUID) -> HttpResponse:
        answered = answer_request(actor=self.actor, request=self.actor.find(Request, id=id), answer=self.body(Answer))
        return reply(describe_requests([answered])[0])


class RunRequestsEndpoint(Endpoint):
    mid_run = True

    def post(self, request: HttpRequest, id: UUID) -> HttpResponse:
        raised = workers.raise_request(actor=self.actor, run_id=id, new=self.body(NewRequest))
        return reply(describe_requests([raised])[0], 201)


class MeEndpoint(Endpoint):
    def get(self, request: HttpRequest) -> HttpResponse:
        self.actor.require(Permission.VIEW)
        assert self.actor.membership
        return reply(describe_member(self.actor.membership))


class AbsenceEndpoint(Endpoint):
    def put(self, request: HttpRequest) -> HttpResponse:
        return reply(describe_member(set_absence(actor=self.actor, absence=self.body(Absence))))

    def delete(self, request: HttpRequest) -> HttpResponse:
        return reply(describe_member(set_absence(actor=self.actor, absence=None)))
