from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from agents.budgets import case_usage
from agents.describing import describe_case, describe_cases, describe_events
from agents.engine.adding import add_cases
from agents.engine.amending import Edit, edit_case
from agents.engine.intervening import cancel_case, retry_case
from casework.api import shapes
from casework.api.attachments import add_from_form, is_form
from casework.api.base import Endpoint, reply
from casework.api.declaring import Form, operation
from casework.api.paging import NumberPage, Page, TextPage, paged, url_with_cursor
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


class CaseForm(TypedDict):
    case: Annotated[str, Field(description="One case, as JSON.")]


class CasePage(Page, Filter):
    cursor: Id | None = None


class QueueCasesEndpoint(Endpoint):
    @operation("list_cases", query=CasePage, reply=shapes.Listed[shapes.Case])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """List a queue's cases. Newest first. `search` finds those whose title, key and data hold all its words."""
        queue, page = self.actor.find(Queue, slug=slug), self.query(CasePage)
        cases = find_cases(self.actor, queue, page, limit=page.limit + 1, before=page.cursor)
        return paged(self, page, cases, lambda listed: describe_cases(listed, self.actor), "id")

    @operation(
        "add_cases",
        body=(NewCases | NewCase, Form(CaseForm, many_files=True, needs_file=False)),
        example={"cases": [{"title": "Invoice 1042", "key": "1042", "data": {"amount": 120}}]},
        reply=shapes.AddedCases,
        status=(200, 201),
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Add cases.

        Send one, a batch, or a form with one case and its files. If any is bad, none is stored. The status is 200 if
        all were duplicates.
        """
        queue = self.actor.find(Queue, Permission.ADD_CASES, slug=slug)
        if is_form(request):
            added = [add_from_form(self.actor, queue, request)]
        else:
            is_batch = isinstance(body := self.json(), dict) and "cases" in body
            cases = parse(NewCases, body).cases if is_batch else [parse(NewCase, body)]
            added = add_cases(actor=self.actor, queue=queue, cases=cases)
        return reply({"cases": added}, 201 if any(case.created for case in added) else 200)


class CaseEndpoint(Endpoint):
    @operation("get_case", reply=shapes.Case)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show a case."""
        return reply(describe_case(self.actor.find(Case, id=id), self.actor))

    @operation(
        "edit_case", body=Edit, example={"data": {"amount": 95}, "note": "As agreed by phone"}, reply=shapes.Case
    )
    def patch(self, request: Request, id: UUID) -> HttpResponse:
        """Edit a case. With `version`, a field that has changed since is not overwritten."""
        edited = edit_case(actor=self.actor, case=self.actor.find(Case, id=id), edit=self.body(Edit))
        return reply(describe_case(edited, self.actor))


class WaitingEndpoint(Endpoint):
    @operation("explain_waiting", reply=shapes.Waiting)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Say why a case waits."""
        return reply({"why": why_waiting(self.actor, self.actor.find(Case, id=id))})


class CommentsEndpoint(Endpoint):
    @operation("add_comment", body=Comment, example={"text": "The customer called."}, reply=shapes.Event, status=201)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Comment on a case."""
        case = add_comment(actor=self.actor, case=self.actor.find(Case, id=id), comment=self.body(Comment))
        return reply(describe_events(Event.objects.filter(case_id=case.id, seq=case.version), self.actor)[0], 201)


class CaseUsageEndpoint(Endpoint):
    @operation("get_case_usage", reply=shapes.Spent)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show what all the runs of a case have cost."""
        return reply(case_usage(self.actor.find(Case, id=id).id))


class TimelineEndpoint(Endpoint):
    @operation("get_timeline", query=NumberPage, reply=shapes.Listed[shapes.Event])
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """List a case's events. Oldest first. The cursor is the `seq` of the last event that you have."""
        case, page = self.actor.find(Case, id=id), self.query(NumberPage)
        events = Event.objects.filter(case_id=case.id, seq__gt=page.cursor).order_by("seq")[: page.limit + 1]
        return paged(self, page, list(events), lambda events: describe_events(events, self.actor), "seq")


class Intervention(Input):
    reason: Note | None = None


class CancelEndpoint(Endpoint):
    @operation("cancel_case", body=Intervention, example={"reason": "Sent twice"}, reply=shapes.Case)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Cancel an open case."""
        case, reason = self.actor.find(Case, id=id), self.body(Intervention).reason
        return reply(describe_case(cancel_case(actor=self.actor, case=case, reason=reason), self.actor))


class RetryEndpoint(Endpoint):
    @operation("retry_case", body=Intervention, example={"reason": "The address is mended"}, reply=shapes.Case)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Retry a closed case. It returns to the agent that last held it."""
        case, reason = self.actor.find(Case, id=id), self.body(Intervention).reason
        return reply(describe_case(retry_case(actor=self.actor, case=case, reason=reason), self.actor))


class FeedEndpoint(Endpoint):
    @operation("read_events", query=TextPage, reply=shapes.Feed)
    def get(self, request: Request) -> HttpResponse:
        """Follow the workspace's events. The feed never skips or repeats one, and each case's events come in order."""
        page = self.query(TextPage)
        events, cursor = feed.read(
            self.actor, feed.Cursor.parse(page.cursor) if page.cursor else feed.Cursor(), page.limit
        )
        following = url_with_cursor(self, cursor) if len(events) == page.limit else None
        return reply({"results": describe_events(events, self.actor), "next": following, "cursor": str(cursor)})
