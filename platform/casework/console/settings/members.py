from functools import cached_property

from django import forms
from django.contrib import messages
from django.core.paginator import Page as Leaf
from django.db.models import Q
from django.db.models.functions import Lower

from casework.administering.inviting import deliver
from casework.administering.membership import change_role, remove_member
from casework.administering.teams import agents_naming, requests_naming
from casework.console.forms import Text
from casework.console.settings.base import AdminForm, SettingsPage, Ticks
from casework.console.settings.roles import grantable
from core.validation import Input, Name, parse
from queues.models import Queue
from workspaces import invitations
from workspaces.api_keys import in_force
from workspaces.granting import needed_to_manage
from workspaces.members import members_of
from workspaces.models import Invitation, Membership, Team
from workspaces.roles import Permission, Role


class RoleForm(AdminForm):
    role = forms.ChoiceField(label="Role", choices=Role.choices, initial=Role.OPERATOR)


class InvitationForm(RoleForm):
    teams = Ticks(label="Teams")
    expires_in = forms.ChoiceField(
        label="Expires in", choices=[("1d", "1 day"), ("7d", "7 days"), ("30d", "30 days")], initial="7d"
    )


class InviteForm(InvitationForm):
    email = Text(label="Email address", required=True, widget=forms.EmailInput({"autocomplete": "off"}))


class LinkForm(InvitationForm):
    uses = forms.IntegerField(label="People who may use it", initial=1)


class RevokeForm(AdminForm):
    invitation = forms.UUIDField()


class Search(Input):
    search: Name = ""


class MembersPage(SettingsPage):
    template = "console/settings/members.html"
    form_classes = {"invite": InviteForm, "link": LinkForm, "revoke": RevokeForm}

    def load(self) -> None:
        self.roles = grantable(self.actor)

    @cached_property
    def search(self) -> str:
        return self.query(Search).search.strip() if self.request.GET.get("search", "").strip() else ""

    @cached_property
    def rows(self) -> Leaf[Membership]:
        named = Q(user__email__icontains=self.search) | Q(user__name__icontains=self.search)
        return self.leaf(members_of(self.actor).filter(named).order_by(Lower("user__email")))

    @cached_property
    def invitations(self) -> list[Invitation]:
        return list(invitations.open_invitations(self.actor).order_by("-id"))

    @cached_property
    def teams(self) -> list[tuple[str, str]]:
        return list(self.actor.visible(Team).order_by("name").values_list("slug", "name"))

    def on_invite(self, form: InvitationForm) -> str:
        new = parse(invitations.NewInvitation, form.cleaned_data)
        self.invitation, token = invitations.invite(actor=self.actor, new=new)
        self.revealed = deliver(self.invitation, token) or ""
        if not self.revealed:
            messages.success(self.request, f"The invitation is mailed to {new.email}.")
        return self.url("members")

    on_link = on_invite

    def on_revoke(self, form: RevokeForm) -> str:
        invitation = self.actor.find(Invitation, Permission.ADMINISTER, id=form.cleaned_data["invitation"])
        invitations.revoke_invitation(actor=self.actor, invitation=invitation)
        messages.success(self.request, "The invitation is revoked. Its link no longer works.")
        return self.url("members")


class MemberPage(SettingsPage):
    template = "console/settings/member.html"
    form_classes = {"role": RoleForm, "remove": AdminForm}

    def load(self) -> None:
        self.member = self.actor.find(Membership, id=self.kwargs["id"])
        self.manageable = self.actor.may(needed_to_manage(self.member))
        self.roles = grantable(self.actor)
        self.is_self = self.member == self.actor.membership
        if form := self.forms.get("role"):
            form.initial = {"role": self.member.role}

    @cached_property
    def teams(self) -> list[Team]:
        return list(Team.objects.filter(members__membership=self.member).order_by("name"))

    @cached_property
    def owns(self) -> list[str]:
        return list(self.actor.visible(Queue).filter(owner=self.member.user).values_list("slug", flat=True))

    @cached_property
    def asked_by(self) -> list[str]:
        return agents_naming(self.actor, f"user:{self.member.user.email}")

    @cached_property
    def requests(self) -> int:
        return requests_naming(self.actor, f"user:{self.member.user.email}")

    @cached_property
    def keys(self) -> int:
        return self.member.api_keys.filter(in_force()).count()

    def on_role(self, form: RoleForm) -> str:
        member = change_role(actor=self.actor, membership=self.member, role=Role(form.cleaned_data["role"]))
        messages.success(self.request, f"{member.user} now has the role {member.role}.")
        return self.url("members")

    def on_remove(self, form: AdminForm) -> str:
        remove_member(actor=self.actor, membership=self.member)
        messages.success(self.request, f"{self.member.user} is no longer a member of {self.workspace.name}.")
        return "/" if self.is_self else self.url("members")
