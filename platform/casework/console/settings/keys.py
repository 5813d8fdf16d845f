from datetime import timedelta
from functools import cached_property

from django import forms
from django.contrib import messages
from django.core.paginator import Page as Leaf
from django.db.models import Q

from casework.console.forms import Text
from casework.console.settings.base import OwnForm, SettingsPage, Ticks
from core import clock
from core.jsontext import JsonObject
from core.validation import parse
from workspaces.api_keys import NewKey, describe_keys, find_key, in_force, keys_of, make_key, revoke_key, scopes_for
from workspaces.models import ApiKey
from workspaces.roles import Scope

ABOUT = {
    Scope.READ: "See queues, cases and agents.",
    Scope.ADD: "Add cases. For a producer.",
    Scope.SIGNAL: "Send signals to cases.",
    Scope.WORK: "Claim and settle cases. For a worker.",
    Scope.OPERATE: "Read; cancel and retry cases; pause and start work.",
    Scope.ANSWER: "Read, and answer requests in your name.",
    Scope.BUILD: "Read, and change queues and agents.",
    Scope.CONNECT: "Read, and change connections.",
    Scope.ADMIN: "Read; manage settings, members and keys.",
    Scope.ALL: "All that your role allows.",
}


class KeyForm(OwnForm):
    name = Text(label="Name", required=True, widget=forms.TextInput({"placeholder": "What will use it"}))
    scopes = Ticks(label="Scopes")
    queues = Ticks(label="Only these queues")
    agents = Ticks(label="Only these agents")
    days = forms.TypedChoiceField(
        label="Expires in",
        choices=[(7, "7 days"), (30, "30 days"), (90, "90 days"), (365, "1 year"), (0, "Never")],
        coerce=int,
        initial=90,
    )

    def new_key(self) -> NewKey:
        typed = dict(self.cleaned_data)
        days = typed.pop("days")
        return parse(NewKey, typed | {"expires_at": clock.now() + timedelta(days=days) if days else None})


class KeysPage(SettingsPage):
    template = "console/settings/keys.html"
    form_classes = {"create": KeyForm}

    @cached_property
    def ended(self) -> bool:
        return "ended" in self.request.GET

    @cached_property
    def rows(self) -> Leaf[ApiKey]:
        keys = keys_of(self.actor)
        keys = keys.exclude(in_force()) if self.ended else keys.filter(in_force())
        return self.leaf(keys.alias(own=Q(membership=self.actor.membership)).order_by("-own", "-id"))

    @cached_property
    def keys(self) -> list[JsonObject]:
        return describe_keys(list(self.rows), self.actor)

    @property
    def scopes(self) -> list[tuple[str, str, str]]:
        assert self.actor.membership
        offered = scopes_for(self.actor.membership.role)
        return [(scope.value, scope.value, about) for scope, about in ABOUT.items() if scope in offered]

    @property
    def limits(self) -> dict[str, list[tuple[str, str]]]:
        return {field: [(each.slug, each.name) for each in getattr(self, field)] for field in ("queues", "agents")}

    def on_create(self, form: KeyForm) -> str:
        self.key, self.revealed = make_key(actor=self.actor, new=form.new_key())
        return self.url("keys")


class KeyPage(SettingsPage):
    template = "console/settings/key.html"
    form_classes = {"revoke": OwnForm}

    def load(self) -> None:
        self.row = find_key(self.actor, self.kwargs["id"])
        [self.key] = describe_keys([self.row], self.actor)
        self.scopes = [(scope, ABOUT[scope]) for scope in self.key["scopes"]]

    def on_revoke(self, form: OwnForm) -> str:
        revoke_key(actor=self.actor, key=self.row)
        messages.success(self.request, f"The key “{self.row.name}” is revoked.")
        return self.url("keys")
