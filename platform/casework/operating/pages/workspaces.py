from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin import display
from django.utils.safestring import SafeString

from agents.models import Agent
from casework.administering.membership import change_role
from casework.console.accounts.identity import must_prove_address
from casework.console.forms import Text
from casework.console.tags import when
from casework.operating.actions.quotas import Quotas, quotas_of, set_quotas
from casework.operating.actions.suspending import Suspension, lift_suspension, suspend_workspace
from casework.operating.lists import Listing
from casework.operating.marks import label, use_of
from casework.operating.page import Dialog, OperatorPage, anchor, list_url, row_url
from casework.operating.usage import usage
from casework.public_url import sign_in_url
from core import db, limits
from core.validation import parse
from queues.models import Case, Queue
from workspaces.members import add_member
from workspaces.models import AuditEntry, Membership, User, Workspace
from workspaces.roles import Role
from workspaces.workspaces import NewWorkspace, create_workspace

FIRST_LINK = "first_sign_in_link"
NEWCOMER = "If the address has no account yet, you get a link to pass on to them."
UNPROVED = (
    "The account of {email} was made without proof of the address, so it is shut until its owner gives that. "
    "Send them the link from “casework sign-in-link {email}”."
)


def _state(workspace: Workspace) -> SafeString:
    return label("Suspended", "danger") if workspace.suspended_at else label("Active", "success")


class QuotasForm(Dialog):
    label = "Set quotas"
    explanation = "Leave one blank for no limit. A quota below what is in use removes nothing; it refuses more."

    max_members = forms.IntegerField(required=False, label="Members")
    max_queues = forms.IntegerField(required=False, label="Queues")
    max_agents = forms.IntegerField(required=False, label="Agents")
    max_open_cases = forms.IntegerField(required=False, label="Open cases")


class SuspendForm(Dialog):
    label = "Suspend"
    explanation = "Its pages and API close, and its agents stop. Nothing is lost, and all goes on when you lift it."
    dangerous = True

    reason = Text(
        required=True,
        max_length=limits.NOTE_CHARS,
        widget=forms.Textarea({"rows": 3}),
        help_text="Its members and their programs are shown this.",
    )


class LiftForm(Dialog):
    label = "Lift the suspension"
    explanation = "Its pages and API open again, and its agents take up the cases that waited."


class OwnerForm(Dialog):
    label = "Add an owner"
    explanation = "For a workspace whose owners have left. A member is promoted. Its audit log will show that you did."

    email = forms.EmailField(help_text=NEWCOMER)


class NewWorkspaceForm(Dialog):
    slug = Text(required=True, help_text="Part of its address, such as north-sales. It never changes.")
    name = Text(help_text="Optional. Made from the slug if left blank.")
    owner = forms.EmailField(label="Owner's email", help_text=NEWCOMER)


def _welcome(page: OperatorPage, email: str, add_owner: Callable[[], Membership]) -> str:
    """Only a new account gets a link. One for any other would let the operator pass for its holder."""
    had_account = User.objects.filter(email=email.lower()).exists()
    owner = add_owner()
    if not had_account:
        link = {"email": owner.user.email, "url": sign_in_url(owner.user, f"/w/{owner.workspace.slug}/")}
        page.request.session[FIRST_LINK] = link
    elif must_prove_address(owner.user):
        messages.warning(page.request, UNPROVED.format(email=owner.user.email))
    return row_url(Workspace, owner.workspace_id)


class NewWorkspacePage(OperatorPage):
    template = "admin/new_workspace.html"
    model = Workspace
    form_classes = {"create": NewWorkspaceForm}
    title = "New workspace"

    @db.atomic
    def on_create(self, form: NewWorkspaceForm) -> str:
        new = parse(NewWorkspace, form.filled())
        return _welcome(self, new.owner, lambda: create_workspace(new=new, by=self.actor.name))


class WorkspacePage(OperatorPage):
    template = "admin/workspace.html"
    model = Workspace
    form_classes = {"quotas": QuotasForm, "owner": OwnerForm, "suspend": SuspendForm, "lift": LiftForm}

    def load(self) -> None:
        self.title = self.workspace.name
        self.forms["quotas"].initial = quotas_of(self.workspace)

    def offered(self) -> list[str]:
        return ["quotas", "owner", "lift" if self.workspace.suspended_at else "suspend"]

    def facts(self) -> dict[str, object]:
        workspace = self.workspace
        owners = self.actor.visible(Membership).filter(role=Role.OWNER).order_by("user__email")
        return {
            "Slug": workspace.slug,
            "State": _state(workspace),
            "Owners": ", ".join(owners.values_list("user__email", flat=True)),
            "Created": when(workspace.created_at),
            "Changes": anchor(list_url(AuditEntry, workspace=workspace.slug), "Audit log"),
        }

    def use(self) -> list[dict[str, object]]:
        lists = {"members": Membership, "queues": Queue, "agents": Agent, "open_cases": Case}
        return [
            {
                "noun": noun,
                "used": used,
                "quota": getattr(self.workspace, f"max_{noun}"),
                "url": list_url(lists[noun], workspace=self.workspace.slug),
            }
            for noun, used in usage([self.workspace.id])[self.workspace.id].items()
        ]

    @cached_property
    def first_link(self) -> object:
        return self.request.session.pop(FIRST_LINK, None)

    def on_quotas(self, form: QuotasForm) -> str:
        set_quotas(operator=self.operator, workspace=self.workspace, quotas=parse(Quotas, form.filled()))
        return self.request.path

    @db.atomic
    def on_owner(self, form: OwnerForm) -> str:
        email = form.cleaned_data["email"]
        if member := self.actor.visible(Membership).filter(user__email=email.lower()).first():
            change_role(actor=self.actor, membership=member, role=Role.OWNER)
            return self.request.path
        return _welcome(self, email, lambda: add_member(actor=self.actor, email=email, role=Role.OWNER))

    def on_suspend(self, form: SuspendForm) -> str:
        suspend_workspace(operator=self.operator, workspace=self.workspace, suspension=parse(Suspension, form.filled()))
        return self.request.path

    def on_lift(self, form: LiftForm) -> str:
        lift_suspension(operator=self.operator, workspace=self.workspace)
        return self.request.path


def _use_column(noun: str) -> Any:
    @display(description=noun.replace("_", " "))
    def column(workspace: Any) -> SafeString:
        return use_of(workspace.used[noun], getattr(workspace, f"max_{noun}"))

    return column


class WorkspaceAdmin(Listing):
    heading = "Workspaces"
    page = WorkspacePage
    other_pages = {"add": ("add/", NewWorkspacePage)}
    list_display = ("name", "slug", "state", *map(_use_column, ("members", "queues", "agents", "open_cases")))
    search_fields = ("name", "slug")
    search_help_text = "Name or slug"
    ordering = ("slug",)

    def prepare(self, rows: Sequence[Any]) -> None:
        used = usage([row.id for row in rows])
        for row in rows:
            row.used = used[row.id]

    def state(self, workspace: Workspace) -> SafeString:
        return _state(workspace)
