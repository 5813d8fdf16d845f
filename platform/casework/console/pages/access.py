from functools import cached_property
from typing import ClassVar

from django import forms
from django.contrib import messages

from agents.connections.models import Connection
from agents.models import Agent
from agents.reach import agents_touching
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from core.jsontext import JsonObject
from core.validation import parse
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.models import Membership, Shareable, Team
from workspaces.roles import Level, Permission
from workspaces.sharing import AccessChange, change_access, describe_access


class RestrictForm(ActionForm):
    permission = Permission.BUILD

    restricted = forms.BooleanField(required=False)


class ShareForm(ActionForm):
    permission = Permission.BUILD

    # "teams:SLUG" or "people:EMAIL".
    holder = forms.RegexField("^(teams|people):.", error_messages={"required": "Choose a team or a person."})
    level = Text()


class AccessPage(Page):
    template = "console/access.html"
    form_classes = {"restrict": RestrictForm, "share": ShareForm}
    kind: ClassVar[type[Shareable]]
    meanings: ClassVar[dict[Level, str]]

    def load(self) -> None:
        self.subject = self.actor.find(self.kind, slug=self.kwargs["slug"])
        self.actor.require(self.subject.changed_with, self.subject)
        self.noun = str(self.kind._meta.model_name)
        self.name = getattr(self.subject, "name", self.subject.slug)

    @cached_property
    def holders(self) -> list[JsonObject]:
        """Every team and person, each with the level that they are given, if any."""
        access = describe_access(self.subject)
        teams = [
            {"value": f"teams:{team.slug}", "name": team.name, "about": "Team", "level": access["teams"].get(team.slug)}
            for team in self.actor.visible(Team).order_by("name")
        ]
        people = [
            {
                "value": f"people:{member.user.email}",
                "name": str(member.user),
                "about": member.get_role_display() + (f" · {member.user.email}" if member.user.name else ""),
                "level": access["people"].get(member.user.email),
            }
            for member in self.actor.visible(Membership).select_related("user").order_by("user__email")
        ]
        return teams + people

    @property
    def shared(self) -> list[JsonObject]:
        return [holder for holder in self.holders if holder["level"]]

    @cached_property
    def wired(self) -> list[str]:
        return agents_touching(self.subject)

    def _change(self, change: JsonObject) -> str:
        change_access(actor=self.actor, subject=self.subject, change=parse(AccessChange, change))
        assert self.actor.membership
        if Actor.of(self.actor.membership).may(self.subject.changed_with, self.subject):
            return self.request.path
        messages.warning(self.request, f"You no longer manage {self.name}.")
        return self.url("home")

    def on_restrict(self, form: RestrictForm) -> str:
        return self._change(form.cleaned_data)

    def on_share(self, form: ShareForm) -> str:
        field, _, name = form.cleaned_data["holder"].partition(":")
        return self._change({field: {name: form.cleaned_data["level"] or None}})


class QueueAccessPage(AccessPage):
    kind = Queue
    meanings = {
        Level.VIEW: "See it and its cases.",
        Level.WORK: "Also add, work, cancel and retry cases, and answer their requests.",
        Level.MANAGE: "Also change it, share it, and choose the agent that consumes it.",
    }


class AgentAccessPage(AccessPage):
    kind = Agent
    meanings = {
        Level.VIEW: "See its set-up and its runs.",
        Level.WORK: "Also claim its cases, start, pause and stop it, and hand over to it.",
        Level.MANAGE: "Also edit, publish and share it.",
    }


class ConnectionAccessPage(AccessPage):
    kind = Connection
    meanings = {
        Level.VIEW: "See its settings and tools. Nobody sees its secret.",
        Level.WORK: "Also give it to agents.",
        Level.MANAGE: "Also edit, test and share it.",
    }
