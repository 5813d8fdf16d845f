from functools import cached_property

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents.budgets import case_usage
from agents.engine.attaching import attach_files, remove_attachment
from agents.engine.intervening import cancel_case, retry_case
from agents.models import Agent, Request
from casework.console.background import Background
from casework.console.case_rows import case_rows, lateness
from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Log, Region
from casework.console.page import Page
from casework.console.pages.attachments import AttachForm, DetachForm
from casework.console.pages.queue import consumer_of
from casework.console.timeline import Stretch, timeline_entries
from casework.oversight.comments import Comment, add_comment, handles
from casework.oversight.waiting import why_waiting
from core import limits
from core.jsontext import JsonObject
from core.validation import parse
from queues import topics
from queues.attachments.models import Attachment
from queues.models import Case, CaseContent, Event, Queue
from queues.vocabulary import Priority, Status
from workspaces.roles import Permission

CHILDREN_SHOWN = 50


class InterventionForm(ActionForm):
    permission = Permission.OPERATE

    reason = Text(
        max_length=limits.NOTE_CHARS,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
        help_text="Optional. It goes on the timeline.",
    )


class CommentForm(ActionForm):
    permission = Permission.OPERATE

    text = Text(
        label="Comment",
        required=True,
        widget=forms.Textarea({"rows": 2, "data-mentions": "handles", "aria-keyshortcuts": "m"}),
        help_text="Type @ to mention a person or a team. Agents read comments too.",
    )


class CasePage(Page):
    template = "console/case/page.html"
    form_classes = {
        "cancel": InterventionForm,
        "retry": InterventionForm,
        "attach": AttachForm,
        "detach": DetachForm,
        "comment": CommentForm,
    }

    # A producer's input is stored as a case, but has a page of its own.
    shows_inputs = False

    def load(self) -> None:
        self.case = self.actor.find(Case, id=self.kwargs["id"])
        self.subjects = [self.case]
        self.background = Background(self.actor, self.case.id)
        self.stretch = self.query(Stretch)

    def get(self, request: HttpRequest) -> HttpResponse:
        if self.case.is_input and not self.shows_inputs:
            return redirect(self.url("input", self.case.id))
        return self.render()

    def topics(self) -> list[str]:
        return [topics.case(self.case.id)]

    def regions(self) -> dict[str, Region]:
        return {
            "state": Block("console/case/state.html"),
            "data": Block("console/case/data.html", self.case.version),
            "attachments": Block("console/case/attachments.html", self.case.version),
            "facts": Block("console/case/facts.html", (self.case.version, self.usage, self.late)),
            "family": Block("console/case/family.html"),
            "timeline": Log("console/events/entry.html", self.case.version, self._entries, self.stretch.until),
        }

    def _entries(self, after: int, last: int) -> list[JsonObject]:
        events = self.actor.visible(Event).filter(case_id=self.case.id, seq__gt=after, seq__lte=last)
        return timeline_entries(self, events.order_by("seq"))

    @cached_property
    def content(self) -> CaseContent:
        """Without its data, which may be a megabyte."""
        return self.actor.visible(CaseContent).defer("data", "received", "search").get(case=self.case)

    @cached_property
    def queue(self) -> Queue:
        return self.actor.find(Queue, id=self.case.queue_id)

    @cached_property
    def agent(self) -> Agent | None:
        """Who has the case, had it last, or is to get it."""
        if self.case.agent_id or self.case.closed_at:
            return self.agents_by_id.get(self.case.agent_id)
        return consumer_of(self, self.queue)

    @cached_property
    def open_request(self) -> Request | None:
        if self.case.status != Status.NEEDS_INPUT:
            return None
        requests = self.actor.visible(Request).defer("arguments", "schema")
        return requests.filter(case_id=self.case.id, status=Request.Status.OPEN).first()

    @cached_property
    def usage(self) -> JsonObject:
        return case_usage(self.case.id)

    @property
    def priority(self) -> str:
        return Priority(self.case.priority).name.title()

    @cached_property
    def parent(self) -> list[JsonObject]:
        parent_id = self.content.parent_id
        return case_rows(self, list(self.actor.visible(Case).filter(id=parent_id))) if parent_id else []

    @cached_property
    def children(self) -> JsonObject:
        children = self.actor.visible(Case).filter(content__parent_id=self.case.id).order_by("id")
        rows = case_rows(self, list(children[:CHILDREN_SHOWN]))
        return {"rows": rows, "unlisted": children.count() - len(rows) if len(rows) == CHILDREN_SHOWN else 0}

    def on_attach(self, form: AttachForm) -> str:
        attach_files(actor=self.actor, case_id=self.case.id, files=form.cleaned_data["file"])
        return self.request.path

    def on_detach(self, form: DetachForm) -> str:
        for attachment in self.actor.visible(Attachment).filter(
            case_id=self.case.id, id=form.cleaned_data["attachment"]
        ):
            remove_attachment(actor=self.actor, attachment=attachment)
        return self.request.path

    @property
    def why_waiting(self) -> str | None:
        return why_waiting(self.actor, self.case)

    @property
    def late(self) -> str:
        return lateness(self.case, self.now)

    @property
    def handles(self) -> dict[str, tuple[str, str]]:
        return handles(self.actor)

    def on_comment(self, form: CommentForm) -> str:
        add_comment(actor=self.actor, case=self.case, comment=parse(Comment, form.cleaned_data))
        return f"{self.request.path}#comment-text"

    def on_cancel(self, form: InterventionForm) -> str:
        cancel_case(actor=self.actor, case=self.case, **form.filled())
        return self.request.path

    def on_retry(self, form: InterventionForm) -> str:
        retry_case(actor=self.actor, case=self.case, **form.filled())
        return self.request.path
