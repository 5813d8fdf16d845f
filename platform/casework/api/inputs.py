"""The inputs of producer runs."""

from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from agents.engine.intervening import retry_case
from agents.engine.producing import dismiss_input
from agents.inputs import describe_inputs, find_input, inputs
from agents.models import Agent
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.cases import Intervention
from casework.api.declaring import operation
from casework.api.paging import Page, paged
from core.validation import Id, Slug
from queues.vocabulary import Status


class InputPage(Page):
    status: Annotated[Status, Field(strict=False)] | None = None
    agent: Slug | None = None
    cursor: Id | None = None


class InputsEndpoint(Endpoint):
    @operation("list_inputs", query=InputPage, reply=shapes.Listed[shapes.ProducerInput])
    def get(self, request: Request) -> HttpResponse:
        """List the inputs of producers' runs. Newest first."""
        page = self.query(InputPage)
        found = inputs(self.actor, *filter(None, [page.status])).order_by("-id")
        if page.agent:
            found = found.filter(queue_id=self.actor.find(Agent, slug=page.agent).id)
        if page.cursor:
            found = found.filter(id__lt=page.cursor)
        return paged(self, page, list(found[: page.limit + 1]), lambda rows: describe_inputs(rows, self.actor), "id")


def _reply(endpoint: Endpoint, id: UUID) -> HttpResponse:
    return reply(describe_inputs([find_input(endpoint.actor, id)], endpoint.actor)[0])


class InputEndpoint(Endpoint):
    @operation("get_input", reply=shapes.ProducerInput)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show the input of a producer's run."""
        return _reply(self, id)


class RunAgainEndpoint(Endpoint):
    @operation("retry_input", body=Intervention, example={"reason": "The ERP is back"}, reply=shapes.ProducerInput)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Run a producer on the same input again."""
        retry_case(actor=self.actor, case=find_input(self.actor, id), reason=self.body(Intervention).reason)
        return _reply(self, id)


class DismissEndpoint(Endpoint):
    @operation("dismiss_input", reply=shapes.ProducerInput)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Dismiss a failed input."""
        dismiss_input(actor=self.actor, case=find_input(self.actor, id))
        return _reply(self, id)
