from functools import cached_property
from itertools import zip_longest
from typing import Self

from django import forms
from django.http import QueryDict

from agents.engine.adding import Added
from agents.engine.attaching import add_case_with_files
from casework.console.forms import ActionForm, Text
from casework.console.pages.attachments import Files
from casework.console.typed_inputs import TypedInput, typed_inputs, zone_named
from core.errors import Invalid, Problem
from core.jsontext import JsonObject
from core.text import clip
from core.validation import parse, spell_path
from queues.models import Queue
from queues.new_cases import NewCase
from workspaces.actor import Actor
from workspaces.roles import Permission

BLANK_ROWS = 2


class AddCaseForm(ActionForm):
    permission = Permission.ADD_CASES

    title = Text(required=True, widget=forms.TextInput({"autofocus": True}))
    key = Text(help_text="Optional. Adding the same key again adds nothing.")
    priority = forms.ChoiceField(choices=[(each, each.title()) for each in ("low", "normal", "high")], initial="normal")
    file = Files(label="Attachments", required=False)
    # The browser's, for the times that are typed.
    zone = Text(widget=forms.HiddenInput({"data-zone": True}))
    # Holds the faults of the name and value rows.
    data_rows = forms.Field(required=False)

    schema: JsonObject | None = None

    def fitted_to(self, queue: Queue) -> Self:
        self.schema = queue.schema
        return self

    @cached_property
    def inputs(self) -> list[TypedInput]:
        return typed_inputs(self.schema, self.data)

    def rows(self) -> list[tuple[str, str]]:
        if isinstance(self.data, QueryDict) and "name" in self.data:
            return list(zip_longest(self.data.getlist("name"), self.data.getlist("value"), fillvalue=""))
        if (self.schema or {}).get("additionalProperties") is False:
            return []
        return [("", "")] * (1 if self.inputs else BLANK_ROWS)

    def _typed_data(self) -> JsonObject:
        data, faults, zone = {}, {}, zone_named(self.cleaned_data["zone"])
        for each in self.inputs:
            try:
                if each.slot.text:
                    data[each.field.name] = each.read(zone)
            except ValueError as error:
                faults[spell_path(("data", each.field.name))] = [str(error)]
        if faults:
            raise Invalid(faults)
        return data

    def new_case(self) -> NewCase:
        data = self._typed_data()
        for name, value in self.rows():
            if name in data:
                raise Invalid.field("data_rows", f"Two fields are named “{clip(name, 100)}”. Rename or clear one.")
            if name.strip():
                data[name] = value
            elif value:
                raise Invalid.field("data_rows", f"The value “{clip(value, 100)}” needs a name.")
        given = {name: value for name, value in self.filled().items() if name in NewCase.model_fields}
        return parse(NewCase, given | {"data": data})

    def add(self, actor: Actor, queue: Queue) -> Added:
        files = self.cleaned_data["file"] or []
        return add_case_with_files(actor=actor, queue=queue, case=self.fitted_to(queue).new_case(), files=files)

    def refuse(self, problem: Problem) -> None:
        slots = {spell_path(("data", each.field.name)): each.slot for each in self.inputs}
        others = {}
        for path, messages in problem.errors.items():
            if path in slots:
                slots[path].errors = messages
            elif path.startswith("data."):
                others[path] = [f"{path.removeprefix('data.')}: {message}" for message in messages]
            else:
                others[path] = messages
        if others or not problem.errors:
            super().refuse(Problem(problem.detail, errors=others))
