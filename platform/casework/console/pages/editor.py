from functools import cached_property
from uuid import UUID

from django import forms
from django.contrib import messages
from django.utils.text import slugify

from agents import drafts
from agents.connections.calling import known_tools
from agents.connections.models import Connection
from agents.models import Agent
from agents.specs import AgentSpec, Kind
from casework.console.editor.agent_controls import AGENT, SECTIONS, read_spec
from casework.console.editor.drawing import Drawing
from casework.console.editor.mentions import MENTION
from casework.console.editor.nodes import Node
from casework.console.editor.options import options_for
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from core.errors import Conflict, Invalid, Problem
from core.jsontext import JsonObject
from core.validation import Named, parse
from workspaces.roles import Permission

# What a new agent's editor has seen: no revision, so any that exists is someone else's.
NOTHING = UUID(int=0)


class SaveForm(ActionForm):
    permission = Permission.BUILD

    slug = Text(label="Slug", help_text="Its fixed name in addresses and mentions. Made from the name if left blank.")
    seen = forms.UUIDField(required=False)
    # Sent by the button that saves over someone else's change.
    over = forms.UUIDField(required=False)

    overtaken = False

    def refuse(self, problem: Problem) -> None:
        self.overtaken = problem.code == "draft_changed"
        if self.overtaken or "slug" in problem.errors:
            super().refuse(problem)


class EditorPage(Page):
    template = "console/editor/page.html"
    form_classes = {"save": SaveForm}
    mention = MENTION

    def load(self) -> None:
        self.agent = self.actor.find(Agent, slug=self.kwargs["slug"]) if "slug" in self.kwargs else None
        self.subjects = [self.agent] if self.agent else []
        self.actor.require(SaveForm.permission, *self.subjects)
        self.latest = drafts.latest_of(self.agent) if self.agent else None
        self.slug = self.agent.slug if self.agent else ""

    @property
    def seen(self) -> str:
        return self.request.POST.get("seen") or str(self.latest.id if self.latest else NOTHING)

    @cached_property
    def fields(self) -> Node:
        stored = self.latest.spec if self.latest else {"kind": Kind.MODEL.value}
        fields = Node(AGENT, "agent", stored, self.request.POST or None)
        if self.latest and not self.request.POST:
            fields.read()
            fields.place(drafts.draft_faults(self.actor, self.slug, AgentSpec.model_validate(stored)))
        return fields

    @cached_property
    def connections(self) -> list[Connection]:
        return list(self.actor.visible(Connection).order_by("slug"))

    @property
    def untested(self) -> list[str]:
        return [connection.slug for connection in self.connections if known_tools(connection) is None]

    @property
    def needing_no_assignment(self) -> list[str]:
        """The agent itself, and those that it may hand a case back to."""
        live = self.actor.visible(Agent).exclude(live_revision=None).values_list("slug", "live_revision__spec")
        return [self.slug, *(slug for slug, spec in live if self.slug in spec.get("hands_over_to", ()))]

    @cached_property
    def drawing(self) -> Drawing:
        return Drawing(options_for(self, self.slug, self.connections))

    @property
    def sections(self) -> list[JsonObject]:
        nodes = self.fields.children
        return [
            {
                "heading": heading,
                "about": about,
                "fields": [self.drawing.draw(nodes[name], labelled=len(names) > 1) for name in names],
            }
            for heading, about, names in SECTIONS
        ]

    def _new_slug(self, form: SaveForm, spec: AgentSpec) -> str:
        if not (slug := form.cleaned_data["slug"] or slugify(spec.name or "")[:63]):
            raise Invalid.field("slug", "Give the agent a slug, or a name to make one from.")
        return parse(Named, {"slug": slug}).slug

    def on_save(self, form: SaveForm) -> str:
        try:
            spec = read_spec(self.fields)
        except Invalid as refusal:
            self.fields.place(refusal.errors)
            raise
        slug = self.slug or self._new_slug(form, spec)
        seen = form.cleaned_data["over"] or form.cleaned_data["seen"] or NOTHING
        try:
            drafts.save_draft(actor=self.actor, slug=slug, spec=spec, seen=seen)
        except Conflict:
            if self.agent:
                raise
            raise Invalid.field("slug", f'There is already an agent "{slug}". Choose another slug.') from None
        if drafts.draft_faults(self.actor, slug, spec):
            messages.warning(self.request, "The draft is saved, but cannot be published yet.")
            return self.url("agent-editor", slug)
        messages.success(self.request, "The draft is saved.")
        return self.url("agent-changes", slug)
