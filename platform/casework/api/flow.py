"""Pausing a queue, and the children that a case waits for."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from agents.describing import describe_cases
from agents.engine.pausing import pause_queue, resume_queue
from casework.api.base import Endpoint, reply
from casework.api.cases import Intervention
from casework.api.paging import Page, paged
from core.validation import Id, Input
from queues.defining import pause_of
from queues.models import Case, Queue


class PauseQueueEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        pause_queue(actor=self.actor, queue=self.actor.find(Queue, slug=slug), reason=self.body(Intervention).reason)
        return reply({"slug": slug} | pause_of(self.actor.find(Queue, slug=slug)))


class ResumeQueueEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        self.body(Input)
        resume_queue(actor=self.actor, queue=self.actor.find(Queue, slug=slug))
        return reply({"slug": slug} | pause_of(self.actor.find(Queue, slug=slug)))


class ChildPage(Page):
    cursor: Id = UUID(int=0)


class ChildrenEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        case, page = self.actor.find(Case, id=id), self.query(ChildPage)
        children = self.actor.visible(Case).filter(content__parent_id=case.id, id__gt=page.cursor).order_by("id")
        return paged(self, page, list(children[: page.limit + 1]), lambda rows: describe_cases(rows, self.actor), "id")
