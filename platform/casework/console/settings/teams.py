from functools import cached_property

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.utils.text import slugify

from casework.administering.teams import agents_naming, delete_team
from casework.console.forms import Text
from casework.console.settings.base import AdminForm, SettingsPage, Ticks
from core.validation import Input, Name, Named, parse
from workspaces.members import Email, members_of
from workspaces.models import Membership, Team
from workspaces.roles import Permission
from workspaces.teams import change_team, create_team, members_named


class TeamName(Input):
    name: Name


class People(Input):
    people: list[Email]


class NameForm(AdminForm):
    name = Text(label="Name", required=True)

    def checked_name(self) -> str:
        return parse(TeamName, {"name": self.cleaned_data["name"]}).name


class NewTeamForm(NameForm):
    slug = Text(label="Slug", help_text="Its name in process files, for good. Made from the name if left blank.")


class AddForm(AdminForm):
    people = Ticks(label="People")


class DropForm(AdminForm):
    member = forms.UUIDField()


class TeamsPage(SettingsPage):
    template = "console/settings/teams.html"
    form_classes = {"create": NewTeamForm}

    @cached_property
    def rows(self) -> list[Team]:
        return list(self.actor.visible(Team).annotate(size=Count("members")).order_by("name", "slug"))

    def on_create(self, form: NewTeamForm) -> str:
        name = form.checked_name()
        slug = parse(Named, {"slug": form.cleaned_data["slug"] or slugify(name)[:63]}).slug
        create_team(actor=self.actor, slug=slug, name=name)
        return self.url("team", slug)


class TeamPage(SettingsPage):
    template = "console/settings/team.html"
    form_classes = {"rename": NameForm, "add": AddForm, "drop": DropForm, "delete": AdminForm}

    def load(self) -> None:
        self.team = self.actor.find(Team, slug=self.kwargs["slug"])
        if form := self.forms.get("rename"):
            form.initial = {"name": self.team.name}

    @cached_property
    def members(self) -> list[Membership]:
        return list(members_of(self.actor).filter(places__team=self.team).order_by("user__email"))

    @cached_property
    def others(self) -> list[tuple[str, str, str]]:
        others = self.actor.visible(Membership).exclude(places__team=self.team).order_by("user__email")
        people = others.values_list("user__email", "user__name")
        return [(email, name or email, email if name else "") for email, name in people]

    @cached_property
    def named_by(self) -> list[str]:
        return agents_naming(self.actor, f"team:{self.team.slug}")

    def on_rename(self, form: NameForm) -> str:
        change_team(actor=self.actor, team=self.team, name=form.checked_name())
        return self.url("team", self.team.slug)

    def on_add(self, form: AddForm) -> str:
        joining = members_named(self.actor, "people", parse(People, form.cleaned_data).people)
        change_team(actor=self.actor, team=self.team, joining=joining)
        return self.url("team", self.team.slug)

    def on_drop(self, form: DropForm) -> str:
        member = self.actor.find(Membership, Permission.ADMINISTER, id=form.cleaned_data["member"])
        change_team(actor=self.actor, team=self.team, leaving=[member])
        messages.success(self.request, f"{member.user} is no longer in {self.team.name}.")
        return self.url("team", self.team.slug)

    def on_delete(self, form: AdminForm) -> str:
        delete_team(actor=self.actor, team=self.team)
        messages.success(self.request, f"The team {self.team.name} is deleted.")
        return self.url("teams")
