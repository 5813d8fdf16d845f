from django import forms
from django.contrib import messages

from casework.administering.membership import remove_member
from casework.console.forms import Text, fingerprint
from casework.console.settings.base import AdminForm, OwnForm, SettingsPage, Ticks
from core.validation import parse
from workspaces.calendar_fields import DAY_NAMES, zone_names
from workspaces.workspaces import WorkspaceChange, change_workspace, describe_workspace


class GeneralForm(AdminForm):
    name = Text(label="Name", required=True)
    description = Text(label="Description", widget=forms.Textarea({"rows": 2}), help_text="Shown on the home page.")
    postpone_minimum = Text(
        label="Postpone minimum", required=True, help_text="Shorter postpones are rounded up. Write 0s, 90s, 5m or 2h."
    )
    default_max_postpones = forms.IntegerField(label="Postpones of a case", help_text="What a new queue starts with.")
    default_max_handovers = forms.IntegerField(label="Handovers of a case", help_text="What a new queue starts with.")
    time_zone = forms.ChoiceField(label="Time zone", choices=lambda: [(name, name) for name in zone_names()])
    working_days = Ticks(label="Working days")
    work_starts = Text(label="From", required=True, widget=forms.TextInput({"type": "time"}))
    work_ends = Text(label="Until", required=True, widget=forms.TextInput({"type": "time"}))
    holidays = Text(
        label="Holidays", widget=forms.Textarea({"rows": 3}), help_text="One date a line, written as 2030-12-25."
    )
    require_two_factor = forms.BooleanField(required=False)
    # A mark for each setting as it was shown, so that an old form does not undo what another admin has changed.
    seen = Text(widget=forms.HiddenInput())

    def change(self) -> WorkspaceChange:
        typed = self.cleaned_data | {"holidays": self.cleaned_data["holidays"].replace(",", " ").split()}
        seen = typed.pop("seen").split()
        return parse(WorkspaceChange, {name: value for name, value in typed.items() if _mark(name, value) not in seen})


def _mark(name: str, value: object) -> str:
    return fingerprint([name, value])


class GeneralPage(SettingsPage):
    template = "console/settings/general.html"
    form_classes = {"save": GeneralForm, "leave": OwnForm}
    days = [(day, day.title()) for day in DAY_NAMES]

    def load(self) -> None:
        self.settings = describe_workspace(self.workspace)
        if form := self.forms.get("save"):
            seen = " ".join(_mark(name, value) for name, value in self.settings.items())
            form.initial = self.settings | {"holidays": "\n".join(self.settings["holidays"]), "seen": seen}

    def on_save(self, form: GeneralForm) -> str:
        change_workspace(actor=self.actor, change=form.change())
        messages.success(self.request, "The settings are saved.")
        return self.url("settings")

    def on_leave(self, form: OwnForm) -> str:
        assert self.actor.membership
        remove_member(actor=self.actor, membership=self.actor.membership)
        messages.success(self.request, f"You have left {self.workspace.name}.")
        return "/"
