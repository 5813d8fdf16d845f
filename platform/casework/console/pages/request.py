"""One request, with its case beside it. The call is drawn once, so what is approved is what was on the screen."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages

from agents.grants import Policy
from agents.models import Decision, Request
from agents.requests.answering import Answer, answer_request
from agents.requests.audience import inbox, seat_for
from casework.console.background import Background
from casework.console.case_rows import case_rows
from casework.console.editing import Editor
from casework.console.forms import ActionForm, Text
from casework.console.live.outdated import Outdated
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.notices.reading import mark_read, notices_of
from core import limits
from core.errors import Conflict, Forbidden, Problem
from core.jsontext import JsonObject
from core.text import clip
from core.validation import parse
from queues import topics
from queues.models import Case
from queues.vocabulary import Blocked
from workspaces.roles import Permission

WITHHELD_SHOWN = 15
EDITED = "Someone edited this request after you opened it, so your approval was not given. Check it again."


class SayForm(ActionForm):
    permission = Permission.ANSWER

    request = forms.UUIDField()
    version = forms.IntegerField(min_value=1)


class DecisionForm(SayForm):
    comment = Text(
        max_length=limits.NOTE_CHARS,
        widget=forms.Textarea({"rows": 2, "autofocus": True}),
        help_text="Optional. It goes on the timeline.",
    )


class EditForm(SayForm):
    comment = Text(max_length=limits.NOTE_CHARS, widget=forms.Textarea({"rows": 2}))


class AnswerForm(SayForm):
    answer = Text(
        required=True, max_length=limits.NOTE_CHARS, widget=forms.Textarea({"rows": 4, "aria-keyshortcuts": "a"})
    )


class RequestPage(Page):
    template = "console/request/page.html"
    form_classes = {
        "approve": DecisionForm,
        "edit": EditForm,
        "reject": DecisionForm,
        "done": DecisionForm,
        "answer": AnswerForm,
    }
    counts_live = True
    # Why the form that was just sent came too late, or was not this person's to send.
    refusal = ""

    def load(self) -> None:
        self.asked = self.actor.find(Request, id=self.kwargs["id"])
        self.subjects = [self.asked]
        self.background = Background(self.actor, self.asked.case_id)

    def topics(self) -> list[str]:
        return [topics.requests(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {
            "waiting": Block("console/inbox/count.html"),
            "progress": Block("console/request/progress.html"),
            "outdated": Outdated("console/request/outdated.html", f"{self.asked.status}-{self.asked.version}"),
        }

    @cached_property
    def decisions(self) -> list[Decision]:
        return list(self.asked.decisions.defer("shown").order_by("id"))

    @property
    def approvals(self) -> list[Decision]:
        return [each for each in self.decisions if (each.decision, each.version) == ("approve", self.asked.version)]

    @property
    def approvals_needed(self) -> int:
        return Policy.model_validate(self.asked.policy).approvals

    def _barred(self, approvals: list[Decision]) -> str:
        try:
            seat_for(self.actor, self.asked, taken=[user for a in approvals for user in (a.user_id, a.seat_user_id)])
        except Problem as refusal:
            return refusal.detail
        return ""

    @cached_property
    def why_not_answer(self) -> str:
        return self._barred([])

    @cached_property
    def why_not_approve(self) -> str:
        """Someone who has approved may still edit or reject."""
        return self._barred(self.approvals)

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.asked.arguments, self.request.POST, self.asked.schema, self.asked.pinned)

    @cached_property
    def withheld(self) -> list[JsonObject]:
        if self.asked.ending is None or self.asked.closed_at:
            return []
        cases = self.actor.visible(Case).filter(content__parent_id=self.asked.case_id, blocked=Blocked.RELEASE)
        return case_rows(self, list(cases.order_by("id")[:WITHHELD_SHOWN]))

    @cached_property
    def neighbours(self) -> dict[str, Any]:
        mine = inbox(self.actor).order_by("id").values_list("id", flat=True)
        return {"previous": mine.filter(id__lt=self.asked.id).last(), "next": mine.filter(id__gt=self.asked.id).first()}

    def on_approve(self, form: SayForm) -> str:
        return self._say(form, decision="approve")

    def on_edit(self, form: SayForm) -> str:
        # Inputs that were drawn for another version are not read: the answer is about to be refused.
        current = not self.asked.closed_at and form.cleaned_data["version"] == self.asked.version
        with self.editor.showing_faults():
            return self._say(form, decision="approve", arguments=self.editor.changes() if current else None)

    def on_reject(self, form: SayForm) -> str:
        return self._say(form, decision="reject")

    def on_done(self, form: SayForm) -> str:
        return self._say(form, decision="done")

    def on_answer(self, form: SayForm) -> str:
        return self._say(form)

    def _say(self, form: SayForm, **said: object) -> str:
        given = form.filled()
        try:
            if given.pop("request") != self.asked.id:
                raise Conflict("That form was for another request. Nothing was decided.")
            asked = answer_request(actor=self.actor, request=self.asked, answer=parse(Answer, given | said))
        except (Conflict, Forbidden) as refusal:
            self._start_again(form, EDITED if refusal.code == "request_changed" else refusal.detail)
            raise
        mark_read(actor=self.actor, notices=notices_of(self.actor).filter(request_id=asked.id))
        outcome = asked.status.capitalize() if asked.closed_at else "Approved, and waiting for a second person"
        messages.success(self.request, f"{outcome}: {clip(asked.title, 80)}")
        following = self.neighbours["next"] or self.neighbours["previous"]
        return self.url("request", following) if following else self.url("inbox")

    def _start_again(self, form: SayForm, refusal: str) -> None:
        """Show the request as it is now, with no dialog left open for one more keystroke to send."""
        self.load()
        self.refusal = refusal
        self.editor = Editor(self.asked.arguments, {}, self.asked.schema, self.asked.pinned)
        self.forms[form.action] = type(form)(form.action)
        self.forms[form.action].initial = form.filled()
