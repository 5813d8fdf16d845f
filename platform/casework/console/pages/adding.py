from itertools import zip_longest

from django import forms
from django.http import QueryDict

from casework.console.forms import ActionForm, Text
from core.errors import Invalid
from core.text import clip
from core.validation import parse
from queues.new_cases import NewCase
from workspaces.roles import Permission

BLANK_ROWS = 2


class AddCaseForm(ActionForm):
    permission = Permission.ADD_CASES

    title = Text(required=True, widget=forms.TextInput({"autofocus": True}))
    key = Text(help_text="Optional. Adding the same key again adds nothing.")
    priority = forms.ChoiceField(choices=[(each, each.title()) for each in ("low", "normal", "high")], initial="normal")
    # Holds the faults of the name and value rows.
    data_rows = forms.Field(required=False)

    def rows(self) -> list[tuple[str, str]]:
        if not self.is_bound:
            return [("", "")] * BLANK_ROWS
        assert isinstance(self.data, QueryDict)
        return list(zip_longest(self.data.getlist("name"), self.data.getlist("value"), fillvalue=""))

    def new_case(self) -> NewCase:
        data: dict[str, str] = {}
        for name, value in self.rows():
            if name in data:
                raise Invalid.field("data_rows", f"Two fields are named “{clip(name, 100)}”. Rename or clear one.")
            if name.strip():
                data[name] = value
            elif value:
                raise Invalid.field("data_rows", f"The value “{clip(value, 100)}” needs a name.")
        return parse(NewCase, self.filled() | {"data": data})
