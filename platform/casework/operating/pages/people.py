from django.contrib.admin import display
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from casework.console.accounts.two_factor import has_two_factor
from casework.console.tags import when
from casework.operating.actions.people import reset_second_factor, set_active
from casework.operating.lists import Listing
from casework.operating.marks import label
from casework.operating.page import Dialog, OperatorPage, row_link
from workspaces.models import User


def _state(person: User) -> SafeString:
    if not person.is_active:
        return label("Deactivated", "danger")
    return label("Installation operator", "primary") if person.is_superuser else label("Active", "success")


def _last_sign_in(person: User) -> str:
    return when(person.last_login) if person.last_login else "Never"


class DeactivateForm(Dialog):
    label = "Deactivate"
    explanation = "They are locked out of every workspace, and their API keys are refused. Their memberships stay."
    dangerous = True


class ReactivateForm(Dialog):
    label = "Reactivate"
    explanation = "They can sign in again, and their API keys work again."


class ResetForm(Dialog):
    label = "Reset two-factor"
    explanation = (
        "For someone who has lost their app and their recovery codes. Make sure that it is really they who ask:"
        " their password alone will sign them in, until they set it up again."
    )
    dangerous = True


class PersonPage(OperatorPage):
    model = User
    form_classes = {"deactivate": DeactivateForm, "reactivate": ReactivateForm, "reset": ResetForm}
    row: User

    def load(self) -> None:
        self.title = self.row.email

    def offered(self) -> list[str]:
        if self.row == self.operator:
            return []
        return [*(["reset"] if has_two_factor(self.row) else []), "deactivate" if self.row.is_active else "reactivate"]

    def facts(self) -> dict[str, object]:
        person = self.row
        memberships = person.memberships.select_related("workspace").order_by("workspace__slug")
        links = ([row_link(each, each.workspace.name), each.role] for each in memberships)
        return {
            "Name": person.name or "Not given",
            "State": _state(person),
            "Two-factor": "On" if has_two_factor(person) else "Off",
            "Last sign-in": _last_sign_in(person),
            "Created": when(person.created_at),
            "Memberships": format_html_join("", '<p>{} <span class="muted">as {}</span></p>', links) or "None",
        }

    def on_deactivate(self, form: Dialog) -> str:
        set_active(operator=self.operator, person=self.row, active=False)
        return self.request.path

    def on_reactivate(self, form: Dialog) -> str:
        set_active(operator=self.operator, person=self.row, active=True)
        return self.request.path

    def on_reset(self, form: Dialog) -> str:
        reset_second_factor(operator=self.operator, person=self.row)
        return self.request.path


class PersonAdmin(Listing):
    heading = "People"
    page = PersonPage
    list_display = ("email", "name", "state", "last_sign_in")
    search_fields = ("email", "name")
    search_help_text = "Email or name"
    ordering = ("email",)

    def state(self, person: User) -> SafeString:
        return _state(person)

    @display(description="Last sign-in")
    def last_sign_in(self, person: User) -> str:
        return _last_sign_in(person)
