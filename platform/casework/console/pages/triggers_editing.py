from functools import cached_property

from django.contrib import messages

from agents.connections.models import Connection
from agents.models import Agent, Assignment, Source
from agents.publishing import lock_set_up
from casework.console.editor.controls import Option
from casework.console.editor.drawing import Drawing
from casework.console.editor.nodes import Node
from casework.console.forms import ActionForm, Text, fingerprint
from casework.console.page import Page
from casework.console.pages.triggers_controls import KINDS, TIMING, TIMING_FORM
from casework.triggers.models import Trigger
from casework.triggers.rights import require_managing
from casework.triggers.saving import save_trigger
from casework.triggers.specs import parse_trigger
from casework.triggers.timing import Timing
from core import clock, db
from core.errors import Conflict, Invalid, NotFound, Problem
from core.jsontext import JsonObject
from core.validation import Input, Slug, parse
from queues.models import Queue
from workspaces.calendar_fields import zone_names
from workspaces.roles import Permission


def _preview(page: Page, fields: JsonObject) -> JsonObject:
    try:
        given = {name: fields[name] for name in TIMING if name in fields}
        timing = parse(Timing, given).checked(page.workspace.time_zone)
    except Invalid as refusal:
        name, faults = next(iter(refusal.errors.items()))
        return {"fault": f"{TIMING[name].label}: {faults[0]}"}
    return {"words": timing.in_words(), "times": timing.next_times(clock.now())}


class TimesPage(Page):
    """The part of the editor that follows what is typed."""

    template = "console/triggers/preview.html"

    @property
    def preview(self) -> JsonObject:
        return _preview(self, Node(TIMING_FORM, "trigger", {}, self.request.GET).read() or {})


class Wanted(Input):
    kind: str = "schedule"
    agent: Slug | None = None
    queue: Slug | None = None


class SaveForm(ActionForm):
    permission = Permission.BUILD

    slug = Text(label="Slug", help_text="Its fixed name in the API and the process file, such as every-morning.")

    def refuse(self, problem: Problem) -> None:
        if "slug" in problem.errors:
            super().refuse(Invalid({"slug": problem.errors["slug"]}))
        elif not problem.errors:
            super().refuse(problem)


class TriggerEditorPage(Page):
    template = "console/triggers/edit.html"
    form_classes = {"save": SaveForm}

    def load(self) -> None:
        self.trigger = self.actor.find(Trigger, slug=self.kwargs["slug"]) if "slug" in self.kwargs else None
        self.actor.require(Permission.BUILD)
        if self.trigger:
            require_managing(self.actor, self.trigger)
        self.wanted = self.query(Wanted)
        self.kind_name = self.trigger.kind if self.trigger else self.wanted.kind
        if self.kind_name not in KINDS:
            raise NotFound("There is no such kind of trigger.")
        self.kind = KINDS[self.kind_name]

    @cached_property
    def drawing(self) -> Drawing:
        producing = self.actor.visible(Assignment).filter(role=Assignment.Role.PRODUCER).values("agent_id")
        producers = self.actor.allowed(Agent, Permission.BUILD).filter(id__in=producing)
        queues = self.actor.allowed(Queue, Permission.BUILD)
        mailboxes = self.actor.allowed(Connection, Permission.WORK).filter(kind="imap")
        options = {
            "producers": [Option(each.slug, each.name) for each in producers.order_by("name")],
            "queues": [Option(each.slug, each.name) for each in queues.order_by("name")],
            "mailboxes": [Option(each.slug, each.slug) for each in mailboxes.order_by("slug")],
            "zones": [Option(name, name.replace("_", " ")) for name in zone_names()],
        }
        return Drawing(options)

    @cached_property
    def _stored(self) -> JsonObject:
        if self.trigger:
            return dict(self.trigger.stored_spec)
        start = self.kind.start | {"time_zone": self.workspace.time_zone}
        if self.wanted.agent:
            return {name: start[name] for name in start if name != "add"} | {"run": {"agent": self.wanted.agent}}
        return start | ({"add": {"queue": self.wanted.queue}} if self.wanted.queue else {})

    @cached_property
    def fields(self) -> Node:
        return Node(self.kind.form, "trigger", self._stored, self.request.POST or None)

    @property
    def drawn(self) -> dict[str, list[str]]:
        sections = {"name": ["name"], "when": list(self.kind.when), "then": list(self.kind.then)}
        children = self.fields.children
        return {section: [self.drawing.draw(children[name]) for name in names] for section, names in sections.items()}

    @property
    def preview(self) -> JsonObject:
        return _preview(self, Node(TIMING_FORM, "trigger", self._stored, self.request.POST or None).read() or {})

    @property
    def seen(self) -> str:
        return self.request.POST.get("seen") or fingerprint(self.trigger and self.trigger.stored_spec)

    @db.atomic
    def _save(self, slug: str, body: JsonObject) -> None:
        lock_set_up(self.actor)
        stored = self.actor.visible(Trigger).filter(slug=slug).first()
        if stored and not self.trigger:
            raise Invalid.field("slug", f'There is already a trigger "{slug}". Choose another slug.')
        if self.seen != fingerprint(stored and stored.stored_spec):
            raise Conflict("Someone has changed this trigger since you opened it. Open it again to see how.")
        save_trigger(actor=self.actor, slug=slug, spec=parse_trigger(body), source=Source.EDITOR)

    def on_save(self, form: SaveForm) -> str:
        slug = self.trigger.slug if self.trigger else form.cleaned_data["slug"]
        body = (self.fields.read() or {}) | {"kind": self.kind_name}
        if self.fields.faults:
            raise Problem("Check the marked fields.")
        try:
            self._save(slug, body)
        except Invalid as refusal:
            self.fields.place({name: faults for name, faults in refusal.errors.items() if name != "slug"})
            raise
        messages.success(self.request, "Saved.")
        return self.url("trigger", slug)
