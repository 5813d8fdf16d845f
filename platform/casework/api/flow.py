"""Pausing a queue, and the children that a case waits for."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from agents.describing import describe_cases
from agents.engine.pausing import pause_queue, resume_queue
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.cases import Intervention
from casework.api.declaring import operation
from casework.api.paging import Page, paged
from core.validation import Id
from queues.defining import pause_of
from queues.models import Case, Queue


class PauseQueueEndpoint(Endpoint):
    @operation("pause_queue", body=Intervention, example={"reason": "Month-end close"}, reply=shapes.QueuePause)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Pause a queue. It still takes cases, and runs under way finish."""
        pause_queue(actor=self.actor, queue=self.actor.find(Queue, slug=slug), reason=self.body(Intervention).reason)
        return reply({"slug": slug} | pause_of(self.actor.find(Queue, slug=slug)))


class ResumeQueueEndpoint(Endpoint):
    @operation("resume_queue", reply=shapes.QueuePause)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Resume a queue."""
        resume_queue(actor=self.actor, queue=self.actor.find(Queue, slug=slug))
        return reply({"slug": slug} | pause_of(self.actor.find(Queue, slug=slug)))


class ChildPage(Page):
    cursor: Id = UUID(int=0)


class ChildrenEndpoint(Endpoint):
    @operation("list_children", query=ChildPage, reply=shapes.Listed[shapes.Case])
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """List the cases that a case's runs added."""
        case, page = self.actor.find(Case, id=id), self.query(ChildPage)
        children = self.actor.visible(Case).filter(content__parent_id=case.id, id__gt=page.cursor).order_by("id")
        return paged(self, page, list(children[: page.limit + 1]), lambda rows: describe_cases(rows, self.actor), "id")
