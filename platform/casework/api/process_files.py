"""Applying, previewing and exporting a process file, and its schema."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from casework.api.base import Endpoint, reply
from casework.api.declaring import File, Text, operation
from casework.api.shapes.common import Fields, means
from casework.api.shapes.set_up import Applied, Change
from casework.designer.applying import ProcessFile, apply_process
from casework.designer.exporting import as_file, export_process
from casework.designer.json_schema import process_schema
from casework.designer.previewing import preview_process
from core.errors import Invalid
from core.validation import Input

# Client generators do not read application/yaml.
YAML = "text/yaml; charset=utf-8"


class ProcessOptions(Input):
    replace_trigger: Annotated[bool, Field(strict=False)] = False
    force: Annotated[bool, Field(strict=False)] = False


def _sent(endpoint: Endpoint) -> dict[str, Any]:
    options = endpoint.query(ProcessOptions)
    if endpoint.request.content_type.startswith("multipart/"):
        raise Invalid.field("body", "Send the file itself as the body, as with curl --data-binary @FILE.")
    return {"actor": endpoint.actor, "source": endpoint.request.body, **dict(options)}


class ProcessEndpoint(Endpoint):
    @operation("get_process", reply=Fields, costly=True)
    def get(self, request: Request) -> HttpResponse:
        """Export the live set-up as a process file in JSON."""
        return reply(export_process(actor=self.actor))

    @operation(
        "apply_process",
        query=ProcessOptions,
        body=Text(ProcessFile),
        example={"queues": {"orders": {}}, "agents": {"erp": {"kind": "worker", "consumes": ["orders"]}}},
        reply=Applied,
    )
    def post(self, request: Request) -> HttpResponse:
        """Apply a process file. All or nothing. `force` overwrites later edits from the browser."""
        changes = apply_process(**_sent(self))
        return reply({"changed": bool(changes), "changes": changes})


class PreviewedChange(Change):
    diff: Annotated[str, means("A unified diff of the entry as YAML, from what is live to what would be.")]


class Previewed(TypedDict):
    changed: bool
    changes: list[PreviewedChange]


class ProcessDiffEndpoint(Endpoint):
    @operation(
        "preview_process",
        query=ProcessOptions,
        body=Text(ProcessFile),
        example={"queues": {"orders": {"max_backlog": 5000}}},
        reply=Previewed,
        costly=True,
    )
    def post(self, request: Request) -> HttpResponse:
        """Show what applying a process file would change. It stores nothing, and refuses what applying would."""
        changes = preview_process(**_sent(self))
        return reply({"changed": bool(changes), "changes": changes})


class ProcessExportEndpoint(Endpoint):
    @operation("export_process", reply=File((YAML,)), costly=True)
    def get(self, request: Request) -> HttpResponse:
        """Export the live set-up as a process file in YAML. It applies back with no change, and holds no secrets."""
        return HttpResponse(as_file(export_process(actor=self.actor)), content_type=YAML)


@csrf_exempt
@require_safe
def schema_view(request: HttpRequest) -> HttpResponse:
    """With no key, since editors fetch it by themselves."""
    return reply(process_schema())
