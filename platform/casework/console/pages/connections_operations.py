"""An HTTP connection's operations: written one at a time, or picked from an OpenAPI document."""

from functools import cached_property

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from agents.connections.models import Connection
from agents.connections.operations import Operation
from casework.console.editor.drawing import Drawing
from casework.console.editor.nodes import Node
from casework.console.page import Page
from casework.console.pages.connections import ConnectForm
from casework.console.pages.connections_controls import OPERATION, OPERATION_FIELDS
from casework.console.pages.connections_editing import revise
from casework.designer.openapi_reading import read_openapi
from core import jsontext, limits
from core.errors import Invalid, NotFound, Problem
from core.jsontext import JsonObject
from core.validation import parse


class _OperationsPage(Page):
    def load(self) -> None:
        self.connection = self.actor.find(Connection, slug=self.kwargs["slug"])
        self.actor.require(ConnectForm.permission, self.connection)
        if self.connection.kind != "http":
            raise NotFound("Only an HTTP service has operations.")
        self.operations: dict[str, JsonObject] = {each["name"]: each for each in self.connection.settings["operations"]}

    def store(self, message: str, changes: dict[str, JsonObject | None]) -> str:
        """By its present name, each operation to add or replace, or None for one to remove."""

        def change(stored: Connection | None) -> JsonObject:
            assert stored
            operations = {each["name"]: each for each in stored.settings["operations"]} | changes
            return {**stored.settings, "kind": "http", "operations": list(filter(None, operations.values()))}

        revise(self.actor, self.connection.slug, change)
        messages.success(self.request, message)
        return self.url("connection", self.connection.slug)


def _with_keywords(parameter: JsonObject, before: JsonObject) -> JsonObject:
    """Bounds and nested fields that came from a document have no place in the form, and are kept."""
    keywords = dict(before.get("schema", {})) if before.get("type") == parameter.get("type") else {}
    choices = parameter.pop("choices", "")
    if parameter.get("type") == "string":
        keywords.pop("enum", None)
        keywords |= {"enum": lines} if (lines := list(filter(None, choices.split("\n")))) else {}
    return parameter | {"schema": keywords or None}


class OperationPage(_OperationsPage):
    template = "console/connections/operation.html"
    form_classes = {"save": ConnectForm, "remove": ConnectForm}

    @cached_property
    def name(self) -> str:
        """Blank for a new one."""
        if (name := self.request.GET.get("name", "")) and name not in self.operations:
            raise NotFound("The connection has no such operation.")
        return name

    @cached_property
    def drawing(self) -> Drawing:
        return Drawing({})

    @cached_property
    def fields(self) -> Node:
        return Node(OPERATION, "operation", self.operations.get(self.name), self.request.POST or None)

    @property
    def drawn(self) -> JsonObject:
        drawn = {name: self.drawing.draw(node) for name, node in self.fields.children.items()}
        return {"request": [drawn[name] for name in OPERATION_FIELDS], "parameters": drawn["parameters"]}

    def on_save(self, form: ConnectForm) -> str:
        typed = self.fields.read()
        rows = self.fields.children["parameters"].children.values()
        typed["parameters"] = [
            _with_keywords(each, row.stored or {}) for each, row in zip(typed.get("parameters", ()), rows, strict=True)
        ]
        try:
            name = parse(Operation, typed).name
            if name != self.name and name in self.operations:
                raise Invalid.field("name", "Another operation has this name.")
            return self.store(f"Saved {name}.", {self.name or name: typed})
        except Invalid as refusal:
            self.fields.place(refusal.errors)
            raise

    def on_remove(self, form: ConnectForm) -> str:
        return self.store(f"Removed {self.name}.", {self.name: None})


class UploadForm(ConnectForm):
    file = forms.FileField(label="OpenAPI document", help_text="Version 3, as JSON or YAML. It is not kept.")

    def refuse(self, problem: Problem) -> None:
        super().refuse(Invalid({"file": problem.errors.get("body", [problem.detail])}))


class OpenApiPage(_OperationsPage):
    template = "console/connections/openapi.html"
    form_classes = {"upload": UploadForm, "pick": ConnectForm}
    found: JsonObject | None = None

    def post(self, request: HttpRequest) -> HttpResponse:
        response = super().post(request)
        # The document is not stored, so there is nowhere to redirect to.
        return self.render() if self.found else response

    @property
    def offered(self) -> list[JsonObject]:
        assert self.found
        return [
            each | {"value": jsontext.dumps(each), "replaces": each["name"] in self.operations}
            for each in self.found["operations"]
        ]

    def on_upload(self, form: UploadForm) -> str:
        self.found = read_openapi(actor=self.actor, source=form.cleaned_data["file"].read(limits.OPENAPI_BYTES + 1))
        return self.request.path

    def on_pick(self, form: ConnectForm) -> str:
        try:
            picked = [jsontext.read_untrusted(each.encode()) for each in self.request.POST.getlist("operation")]
        except ValueError:
            raise Problem("The form was damaged. Upload the document again.") from None
        if not picked:
            raise Problem("No operation was ticked. Upload the document again, and tick those that agents may need.")
        message = f"Saved {len(picked):,} operation{'' if len(picked) == 1 else 's'}."
        return self.store(message, {parse(Operation, each).name: each for each in picked})
