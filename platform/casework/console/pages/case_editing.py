"""Editing a case. Only what was typed over is sent, so that others' changes to other fields stand."""

import re
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from django import forms

from agents.engine.amending import Edit, edit_case
from casework.console.corrections import label_changes, typed_field
from casework.console.editing import MOST_INPUTS, Editor
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from core import limits
from core.errors import Conflict, Invalid
from core.jsontext import JsonObject
from core.validation import parse, parse_time
from queues.data import undo
from queues.models import Case, CaseContent, Event
from queues.vocabulary import EventType, Priority
from workspaces.roles import Permission


class EditForm(ActionForm):
    permission = Permission.OPERATE

    # The version that the form was drawn from, and the latest that its sender has been told of.
    base = forms.IntegerField(min_value=1, max_value=2**31 - 1, widget=forms.HiddenInput)
    seen = forms.IntegerField(min_value=1, max_value=2**31 - 1)
    title = Text(required=True, max_length=limits.TITLE_CHARS)
    priority = forms.ChoiceField(choices=[(each, each.title()) for each in ("low", "normal", "high")])
    labels = Text(help_text="Separate them with commas.")
    due_at = Text(label="Due", widget=forms.TextInput({"type": "datetime-local"}))
    field = Text(label="Add a field")
    value = Text(label="Its value")
    remove = Text()
    note = Text(help_text="Optional. It goes on the timeline.")


class CaseEditPage(Page):
    template = "console/case/edit.html"
    form_classes = {"save": EditForm}

    def load(self) -> None:
        self.case = self.actor.find(Case, id=self.kwargs["id"])
        self.actor.require(Permission.OPERATE, self.case)
        self.subjects = [self.case]
        self.zone = ZoneInfo(self.workspace.time_zone)
        self.seen = self.request.POST.get("seen", self.case.version)

    @cached_property
    def original(self) -> JsonObject:
        """The case as the form first showed it."""
        content, form = CaseContent.objects.defer("received", "search").get(case=self.case), self.forms["save"]
        base = getattr(form, "cleaned_data", {}).get("base", self.case.version)
        then = {"title": content.title, "labels": content.labels, "due_at": self.case.due_at, "data": content.data}
        then["priority"] = Priority(self.case.priority).name.lower()
        for event in Event.objects.filter(case_id=self.case.id, seq__gt=base, type=EventType.UPDATED).order_by("-seq"):
            then["data"] = undo(then["data"], event.detail["changes"])
            then |= {name: sides["before"] for name, sides in event.detail.get("properties", {}).items()}
        return then

    @cached_property
    def shown(self) -> JsonObject:
        due = self.original["due_at"] and f"{parse_time(self.original['due_at']).astimezone(self.zone):%Y-%m-%dT%H:%M}"
        # A one-line input drops line breaks.
        title, labels = (
            re.sub("[\r\n]", "", text) for text in (self.original["title"], ", ".join(self.original["labels"]))
        )
        return {"title": title, "priority": self.original["priority"], "labels": labels, "due_at": due or ""}

    @property
    def form(self) -> ActionForm:
        self.forms["save"].initial = self.shown | {"base": self.case.version}
        return self.forms["save"]

    @property
    def field_names(self) -> list[str]:
        return list(self.original["data"])[:MOST_INPUTS]

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.original["data"], self.request.POST, self.case.queue.schema, prefix="data")

    def _edit(self, typed: JsonObject) -> Edit:
        edit: JsonObject = {name: typed[name] for name, shown in self.shown.items() if typed[name] != shown}
        if "labels" in edit:
            edit |= label_changes(self.original["labels"], edit.pop("labels"))
        if "due_at" in edit:
            try:
                edit["due_at"] = (
                    datetime.fromisoformat(edit["due_at"]).replace(tzinfo=self.zone) if edit["due_at"] else None
                )
            except ValueError:
                raise Invalid.field("due_at", "Choose a date and a time.") from None
        added = typed_field(self.case.queue, typed["field"], typed["value"], self.original["data"])
        edit["data"] = self.editor.changes() | added
        unset = [typed["remove"]] if typed["remove"] else []
        return parse(Edit, edit | {"unset": unset, "note": typed["note"] or None, "version": typed["seen"]})

    def on_save(self, form: EditForm) -> str:
        try:
            with self.editor.showing_faults():
                edit_case(actor=self.actor, case=self.case, edit=self._edit(form.cleaned_data))
        except Conflict as conflict:
            self.seen = self.case.version
            raise Conflict(
                f"{conflict.detail} Look at the case in another tab. Saving again overwrites that."
            ) from None
        return self.url("case", self.case.id)
