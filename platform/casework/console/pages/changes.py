"""A draft or a past revision set against another, and the way to make it live."""

from functools import cached_property

from django import forms
from django.contrib import messages

from agents import drafts
from agents.specs import AgentSpec
from casework.console.editor.comparing import Part, changed_fields, changed_lines
from casework.console.editor.rewording import for_the_editor
from casework.console.forms import ActionForm
from casework.console.pages.agent import Choice, Number, RevisionPage
from core import db
from core.errors import Problem
from core.jsontext import JsonObject
from workspaces.roles import Permission


class Pair(Choice):
    against: Number | None = None


class RevisionForm(ActionForm):
    permission = Permission.BUILD

    seen = forms.UUIDField()
    # The revision that was live when the changes were shown.
    live = forms.UUIDField(required=False)
    replace_trigger = forms.BooleanField(required=False)

    may_replace_trigger = False

    def refuse(self, problem: Problem) -> None:
        self.may_replace_trigger = problem.code == "trigger_conflict"
        for texts in problem.errors.values() or [[problem.detail]]:
            self.add_error(None, forms.ValidationError([for_the_editor(text) for text in texts]))


class ChangesPage(RevisionPage):
    template = "console/agent/changes.html"
    form_classes = dict.fromkeys(("publish", "discard", "roll_back"), RevisionForm)

    def load(self) -> None:
        super().load()
        pair = self.query(Pair)
        self.revision = self.numbered(pair.revision) or drafts.latest_of(self.agent)
        self.against = self.numbered(pair.against) or self.agent.live_revision
        if self.against == self.revision and not pair.against:
            self.against = self.agent.revisions.filter(number=self.revision.number - 1, number__gt=0).first()

    @property
    def _specs(self) -> tuple[JsonObject, JsonObject]:
        return self.against.spec if self.against else {}, self.revision.spec

    @cached_property
    def lines(self) -> list[tuple[str, str]]:
        return changed_lines(*self._specs)

    @cached_property
    def parts(self) -> list[Part]:
        return changed_fields(*self._specs)

    @cached_property
    def faults(self) -> list[str]:
        if self.revision.id == self.agent.live_revision_id:
            return []
        found = drafts.draft_faults(self.actor, self.agent.slug, AgentSpec.model_validate(self.revision.spec))
        return [for_the_editor(text) for texts in found.values() for text in texts]

    @property
    def refused(self) -> ActionForm | None:
        """Whichever was sent: after someone else's change, the page may now offer the other."""
        return next((self.forms[name] for name in ("publish", "roll_back") if self.forms[name].is_bound), None)

    @db.atomic
    def on_publish(self, form: RevisionForm) -> str:
        given = dict(form.cleaned_data)
        drafts.refuse_if_published_since(actor=self.actor, agent=self.agent, live=given.pop("live"))
        # This page shows the diff against what is live, and says so if that is newer than the draft.
        drafts.publish_draft(actor=self.actor, agent=self.agent, force=True, **given)
        messages.success(self.request, "Published. Runs that start from now on use it.")
        return self.url("agent", self.agent.slug)

    def on_discard(self, form: RevisionForm) -> str:
        drafts.discard_draft(actor=self.actor, agent=self.agent, seen=form.cleaned_data["seen"])
        messages.success(self.request, "The draft is discarded.")
        return self.url("agent", self.agent.slug) if self.agent.live_revision_id else self.url("home")

    @db.atomic
    def on_roll_back(self, form: RevisionForm) -> str:
        drafts.refuse_if_published_since(actor=self.actor, agent=self.agent, live=form.cleaned_data["live"])
        number, replace_trigger = self.revision.number, form.cleaned_data["replace_trigger"]
        drafts.roll_back(actor=self.actor, agent=self.agent, number=number, replace_trigger=replace_trigger)
        messages.success(self.request, f"Rolled back: the set-up of revision {number} is live again.")
        return self.url("agent", self.agent.slug)
