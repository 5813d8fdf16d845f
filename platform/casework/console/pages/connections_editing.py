from collections.abc import Callable
from functools import cached_property

from django import forms
from django.contrib import messages

from agents.budgets import save_connection_within_budgets
from agents.connections.models import Connection
from agents.connections.specs import DEFAULT_URLS, MAIL_PORTS, parse_connection
from casework.console.editor.drawing import Drawing
from casework.console.editor.nodes import Node
from casework.console.forms import Text, fingerprint
from casework.console.page import Page
from casework.console.pages.connections import ConnectForm
from casework.console.pages.connections_controls import KINDS, Kind
from core import db
from core.errors import Conflict, Invalid, NotFound, Problem
from core.jsontext import JsonObject
from workspaces.actor import Actor
from workspaces.roles import Permission

OWN_FIELDS = ("slug", "secret")


@db.atomic
def revise(actor: Actor, slug: str, change: Callable[[Connection | None], JsonObject]) -> None:
    """A form holds part of a connection. The rest is read under a lock, so that another's change to it is kept."""
    stored = actor.visible(Connection).select_for_update(no_key=True).filter(slug=slug).first()
    save_connection_within_budgets(actor=actor, slug=slug, spec=parse_connection(change(stored)))


class SettingsForm(ConnectForm):
    slug = Text(label="Slug", help_text="Its fixed name in agents’ set-ups, such as bank.")
    secret = Text(widget=forms.PasswordInput({"autocomplete": "new-password"}), help_text="It is never shown again.")
    forget = forms.BooleanField(required=False)

    def refuse(self, problem: Problem) -> None:
        if own := {name: problem.errors[name] for name in OWN_FIELDS if name in problem.errors}:
            super().refuse(Invalid(own))
        elif not problem.errors:
            super().refuse(problem)


class SettingsPage(Page):
    template = "console/connections/edit.html"
    form_classes = {"save": SettingsForm}

    def load(self) -> None:
        self.connection = self.actor.find(Connection, slug=self.kwargs["slug"]) if "slug" in self.kwargs else None
        self.subjects = [self.connection] if self.connection else []
        self.actor.require(Permission.CONNECT if self.connection else Permission.CONNECT_ALL, *self.subjects)
        self.drawing = Drawing({})

    @cached_property
    def kind_name(self) -> str:
        name = self.connection.kind if self.connection else self.request.GET.get("kind", "mcp")
        if name not in KINDS:
            raise NotFound("There is no such kind of connection.")
        return name

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    @cached_property
    def fields(self) -> Node:
        stored = dict(self.connection.settings) if self.connection else {}
        # Defaults show as blanks, so that they follow a change of provider or encryption.
        if stored.get("url") == DEFAULT_URLS.get(stored.get("provider", "")):
            stored.pop("url", None)
        if stored.get("port") == MAIL_PORTS.get(self.kind_name, {}).get(stored.get("tls", "")):
            stored.pop("port", None)
        return Node(self.kind.form, "connection", stored, self.request.POST or None)

    @property
    def drawn(self) -> dict[str, list[str]]:
        kind = self.kind
        sections = {"where": kind.where, "signing_in": kind.signing_in, "limits": kind.limits}
        return {
            section: [self.drawing.draw(self.fields.children[name]) for name in names]
            for section, names in sections.items()
        }

    @property
    def seen(self) -> str:
        return self.request.POST.get("seen") or fingerprint(self.connection and self.connection.settings)

    def on_save(self, form: SettingsForm) -> str:
        typed = form.cleaned_data
        slug = self.connection.slug if self.connection else typed["slug"]
        body = (self.fields.read() or {}) | {"kind": self.kind_name}
        if typed["secret"].strip() or typed["forget"]:
            body["secret"] = typed["secret"]

        def change(stored: Connection | None) -> JsonObject:
            if stored and not self.connection:
                raise Invalid.field("slug", f'There is already a connection "{slug}". Choose another slug.')
            if stored and self.seen != fingerprint(stored.settings):
                raise Conflict("Someone has changed this connection since you opened it. Open it again to see how.")
            return body | ({"operations": stored.settings["operations"]} if stored and stored.kind == "http" else {})

        try:
            revise(self.actor, slug, change)
        except Invalid as refusal:
            self.fields.place({name: faults for name, faults in refusal.errors.items() if name not in OWN_FIELDS})
            raise
        messages.success(self.request, "Saved. Test the connection to see that it works.")
        return self.url("connection", slug)
