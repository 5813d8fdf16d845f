from typing import Any

from django import forms
from django.http import HttpRequest

from casework.administering.membership import change_role, remove_member
from casework.console.tags import when
from casework.operating.lists import Choice, InWorkspace, Listing
from casework.operating.page import Dialog, OperatorPage, list_url, row_link
from workspaces.models import Membership
from workspaces.roles import Role


class RoleForm(Dialog):
    label = "Change the role"
    explanation = "It applies at once, to their open pages and API keys too."

    role = forms.ChoiceField(choices=Role.choices)


class RemoveForm(Dialog):
    label = "Remove from the workspace"
    explanation = "They lose access to this workspace, and their API keys for it end. Their account stays."
    dangerous = True


class MembershipPage(OperatorPage):
    model = Membership
    form_classes = {"role": RoleForm, "remove": RemoveForm}
    row: Membership

    def load(self) -> None:
        self.title = f"{self.row.user.email} in {self.workspace.name}"
        self.forms["role"].initial = {"role": self.row.role}

    def facts(self) -> dict[str, object]:
        return {
            "Person": row_link(self.row.user, self.row.user.email),
            "Workspace": self.workspace_link,
            "Role": Role(self.row.role).label,
            "Joined": when(self.row.created_at),
        }

    def on_role(self, form: RoleForm) -> str:
        change_role(actor=self.actor, membership=self.row, role=Role(form.cleaned_data["role"]))
        return self.request.path

    def on_remove(self, form: RemoveForm) -> str:
        remove_member(actor=self.actor, membership=self.row)
        return list_url(Membership, workspace=self.workspace.slug)


class WithRole(Choice):
    title = parameter_name = column = "role"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return Role.choices


class MembershipAdmin(Listing):
    heading = "Memberships"
    page = MembershipPage
    list_display = ("person", "in_workspace", "role")
    list_filter = (InWorkspace, WithRole)
    list_select_related = ("user", "workspace")
    search_fields = ("user__email", "user__name")
    search_help_text = "Email or name"
    ordering = ("workspace__slug", "user__email")

    def person(self, membership: Membership) -> str:
        return membership.user.email
