from datetime import datetime, time

from django import forms

from casework.console.forms import ActionForm, Text
from casework.console.typed_inputs import zone_named
from core.validation import parse
from workspaces.members import Absence
from workspaces.roles import Permission


class BackForm(ActionForm):
    permission = Permission.ANSWER


class AwayForm(BackForm):
    deputy = Text(required=True)
    until = forms.DateField(label="Back on", widget=forms.DateInput({"type": "date"}))
    # The browser's, so that the day starts when it does for this person.
    zone = Text(widget=forms.HiddenInput({"data-zone": True}))

    def absence(self) -> Absence:
        until = datetime.combine(self.cleaned_data["until"], time(), zone_named(self.cleaned_data["zone"]))
        return parse(Absence, {"deputy": self.cleaned_data["deputy"], "until": until})
