"""The field editor: a queue's schema, for people who write no JSON Schema."""

from dataclasses import replace
from functools import cached_property

import msgspec
from django import forms
from django.contrib import messages
from django.utils.safestring import SafeString

from casework.console import schema_rows
from casework.console.editor import controls
from casework.console.editor.drawing import Drawing
from casework.console.editor.nodes import Node
from casework.console.forms import ActionForm, Text, fingerprint
from casework.console.page import Page
from core import jsontext
from core.errors import Conflict, Invalid, Problem
from core.jsontext import JsonObject
from core.validation import parse
from queues.models import Queue
from queues.schemas import fields_of
from queues.schemas.setting import SchemaChange, set_schema
from workspaces.roles import Permission

TYPES = {
    "text": "Text",
    "number": "Number",
    "integer": "Whole number",
    "boolean": "Yes or no",
    "date": "Date",
    "datetime": "Date and time",
    "other": "Other",
}
ROW = controls.Group(
    fields=lambda: {
        "name": controls.Text("Name", placeholder="amount", look="part code"),
        "label": controls.Text("Label", placeholder="Optional", look="part"),
        "type": controls.Choice("Type", options=tuple(controls.Option(*each) for each in TYPES.items()), look="part"),
        "choices": controls.Text("Choices", placeholder="One on each line. None allows any.", lines=2, look="part"),
        "help": controls.Text("Help", placeholder="Optional", look="part"),
        "required": controls.Flag("Required", look="part tickbox"),
    },
    keep_blank=True,
)
FORM = controls.Group(
    fields=lambda: {
        "fields": controls.Rows(noun="field", row=ROW, look="cards"),
        "closed": controls.Flag("Refuse fields that are not listed here"),
    },
    keep_blank=True,
)


class _Movable(Drawing):
    def _row(self, row: Node, rows: controls.Rows, name: str, key: str) -> SafeString:
        """As an item, which has buttons that move it."""
        return super()._row(row, replace(rows, noun="item"), name, key)


class FieldsForm(ActionForm):
    permission = Permission.BUILD

    seen = Text()
    # Sent by the button that saves over someone else's change.
    over = Text()

    overtaken = False

    def refuse(self, problem: Problem) -> None:
        self.overtaken = problem.code == "schema_changed"
        super().refuse(problem)


class SourceForm(FieldsForm):
    schema = Text(label="JSON Schema", widget=forms.Textarea({"rows": 16, "spellcheck": "false"}))


class SchemaPage(Page):
    template = "console/schema/page.html"
    form_classes = {"save": FieldsForm, "source": SourceForm}

    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"])
        self.subjects = [self.queue]
        self.schema: JsonObject = self.queue.schema or {}
        self.fingerprint = fingerprint(self.schema)
        if self.schema and (form := self.forms.get("source")):
            form.initial = {"schema": msgspec.json.format(jsontext.dumps(self.schema))}

    @property
    def listed(self) -> list[tuple[object, str]]:
        return [(field, TYPES[field.type]) for field in fields_of(self.schema)]

    @property
    def has_other_rules(self) -> bool:
        return schema_rows.has_other_rules(self.schema)

    @cached_property
    def is_stale(self) -> bool:
        return self.request.POST.get("seen", self.fingerprint) != self.fingerprint

    @cached_property
    def root(self) -> Node:
        # Rows are known by their places, which mean nothing in a schema that has changed since.
        posted = self.request.POST if self.request.POST.get("action") == "save" and not self.is_stale else None
        stored = {"fields": schema_rows.rows_of(self.schema), "closed": schema_rows.is_closed(self.schema)}
        root = Node(FORM, "schema", stored, posted)
        for row in root.children["fields"].children.values():
            if row.stored and (also := schema_rows.also_said(self.schema, row.stored)):
                box = row.children["type"]
                box.control = replace(box.control, help=f"Also kept: {also}")
        return root

    @cached_property
    def drawing(self) -> Drawing:
        return _Movable({})

    @property
    def drawn(self) -> SafeString:
        return self.drawing.draw(self.root)

    def _save(self, schema: object) -> str:
        set_schema(actor=self.actor, queue=self.queue, change=parse(SchemaChange, {"schema": schema}), by_hand=True)
        messages.success(self.request, "Saved. What is added or changed from now on must fit.")
        return self.request.path

    def on_save(self, form: FieldsForm) -> str:
        if self.is_stale:
            raise Conflict("Someone changed the fields since you opened them. They show as they are now.")
        typed, nodes = self.root.read(), self.root.children["fields"].children.values()
        rows = [(node.stored, row) for node, row in zip(nodes, typed.get("fields", ()), strict=True)]
        try:
            schema = schema_rows.with_rows(self.schema, rows, closed="closed" in typed)
        except Invalid as refusal:
            self.root.place(refusal.errors)
            raise Problem("Check what is marked below.") from None
        return self._save(schema)

    def on_source(self, form: SourceForm) -> str:
        if self.is_stale and form.cleaned_data["over"] != self.fingerprint:
            raise Conflict("Someone changed the schema since you opened it.", code="schema_changed")
        text = form.cleaned_data["schema"].strip() or "null"
        try:
            schema = jsontext.read_untrusted(text.encode(), unique_names=True)
        except ValueError as error:
            raise Invalid.field("schema", f"This is not valid JSON. {error}") from None
        return self._save(schema)
