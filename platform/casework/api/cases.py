from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from agents.budgets import case_usage
from agents.describing import describe_case, describe_cases, describe_events
from agents.engine.adding import add_cases
from agents.engine.amending import Edit, edit_case
from agents.engine.intervening import cancel_case, retry_case
from casework.api.attachments import add_from_form, is_form
from casework.api.base import Endpoint, reply
from casework.api.paging import Page, TextPage, paged, url_with_cursor
from casework.oversight.comments import Comment, add_comment
from casework.oversight.filters import Filter
from casework.oversight.waiting import why_waiting
from core import limits
from core.validation import Id, Input, Note, parse
from queues import feed
from queues.finding import find_cases
from queues.models import Case, Event, Queue
from queues.new_cases import NewCase
from workspaces.roles import Permission


class NewCases(Input):
    cases: Annotated[list[NewCase], Field(max_length=limits.BATCH)]


class CasePage(Page, Filter):
    cursor: Id | None = None


class QueueCasesEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        queue, page = self.actor.find(Queue, slug=slug), self.query(CasePage)
        cases = find_cases(self.actor, queue, page, limit=page.limit + 1, before=page.cursor)
        return paged(self, page, cases, lambda listed: describe_cases(listed, self.actor), "id")

    def post(self, request: Request, slug: str) -> HttpResponse:
        queue = self.actor.find(Queue, Permission.ADD_CASES, slug=slug)
        if is_form(request):
            added = [add_from_form(self.actor, queue, request)]
        else:
            is_batch = isinstance(body := self.json(), dict) and "cases" in body
            cases = parse(NewCases, body).cases if is_batch else [parse(NewCase, body)]
            added = add_cases(actor=self.actor, queue=queue, cases=cases)
        return reply({"cases": added}, 201 if any(case.created for case in added) else 200)


class CaseEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return reply(describe_case(self.actor.find(Case, id=id), self.actor))

    def patch(self, request: Request, id: UUID) -> HttpResponse:
        edited = edit_case(actor=self.actor, case=self.actor.find(Case, id=id), edit=self.body(Edit))
        return reply(describe_case(edited, self.actor))


class WaitingEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return reply({"why": why_waiting(self.actor.find(Case, id=id))})


class CommentsEndpoint(Endpoint):
    def post(self, request: Request, id: UUID) -> HttpResponse:
        case = add_comment(actor=self.actor, case=self.actor.find(Case, id=id), comment=self.body(Comment))
        return reply(describe_events(Event.objects.filter(case_id=case.id, seq=case.version), self.actor)[0], 201)


class CaseUsageEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return reply(case_usage(self.actor.find(Case, id=id).id))


class TimelinePage(Page):
    limit: Annotated[int, Field(strict=False, ge=1, le=limits.PAGE)] = limits.PAGE
    cursor: Annotated[int, Field(strict=False, ge=0)] = 0


class TimelineEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        case, page = self.actor.find(Case, id=id), self.query(TimelinePage)
        events = Event.objects.filter(case_id=case.id, seq__gt=page.cursor).order_by("seq")[: page.limit + 1]
        return paged(self, page, list(events), lambda events: describe_events(events, self.actor), "seq")


class Intervention(Input):
    reason: Note | None = None


class CancelEndpoint(Endpoint):
    def post(self, request: Request, id: UUID) -> HttpResponse:
        case, reason = self.actor.find(Case, id=id), self.body(Intervention).reason
        return reply(describe_case(cancel_case(actor=self.actor, case=case, reason=reason), self.actor))


class RetryEndpoint(Endpoint):
    def post(self, request: Request, id: UUID) -> HttpResponse:
        case, reason = self.actor.find(Case, id=id), self.body(Intervention).reason
        return reply(describe_case(retry_case(actor=self.actor, case=case, reason=reason), self.actor))


class FeedEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        page = self.query(TextPage)
        events, cursor = feed.read(
            self.actor, feed.Cursor.parse(page.cursor) if page.cursor else feed.Cursor(), page.limit
        )
        following = url_with_cursor(self, cursor) if len(events) == page.limit else None
        return reply({"results": describe_events(events, self.actor), "next": following, "cursor": str(cursor)})
