"""The OpenAPI document, built from the routes and what their handlers declare."""

from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from typing import Any, NamedTuple

from casework.api import shapes
from casework.api.declaring import File, Form, Operation, Text, declared_by
from casework.api.openapi import parameters
from casework.api.openapi.samples import sample
from casework.api.openapi.schemas import Schemas, without_null
from casework.api.routes import AREAS
from core.jsontext import JsonObject

METHODS = ("get", "post", "put", "patch", "delete")
BINARY = {"type": "string", "format": "binary"}
INTRODUCTION = """\
Send an API key as `Authorization: Bearer KEY`. A key belongs to one workspace.

Queues, agents and connections go by slug; cases, runs and requests by UUID. Durations are written `90s`, `5m`, `2h`, \
`3d` or `1w`, and times in ISO 8601 with a zone. Unknown fields get 400. Replies may gain fields, causes and \
event types.

Lists take `limit` and give `results` and `next`. Follow `next` until it is null. Any POST may carry an \
`Idempotency-Key`, which makes it safe to repeat.

Errors are `application/problem+json`, with a stable `code`, a `detail`, and `errors` by field."""
PROBLEMS = {
    400: "The input is bad. `errors` names each field.",
    401: "The key is missing, unknown, expired or revoked.",
    403: "The key may not do this, or its workspace is suspended.",
    404: "There is no such thing, or the key may not see it.",
    409: "It does not fit how things stand now. `code` says why.",
    413: "The body is too large.",
    429: "The key calls too fast (`rate_limited`), or a backlog is full (`backlog_full`). Wait for `Retry-After`.",
    503: "The database or the file storage is out of reach. Try again with the same `Idempotency-Key`.",
}
RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}}


class Call(NamedTuple):
    area: str
    route: str
    method: str
    operation: Operation


def calls() -> Iterator[Call]:
    for area, routes in AREAS.items():
        for route, endpoint in routes.items():
            for method in METHODS:
                if operation := declared_by(getattr(endpoint, method, None)):
                    yield Call(area, route, method, operation)


def _types_in(operation: Operation) -> Iterator[Any]:
    for declared in (operation.query, operation.reply, *operation.bodies):
        inner = (
            declared.fields
            if isinstance(declared, Form)
            else declared.shape
            if isinstance(declared, Text)
            else declared
        )
        if inner is not None and not isinstance(inner, File):
            yield inner


def _form(form: Form, schemas: Schemas) -> JsonObject:
    model = schemas.fields_of(form.fields) if form.fields else {}
    file = {"type": "array", "items": BINARY, "minItems": int(form.needs_file)} if form.many_files else BINARY
    return {
        "type": "object",
        "properties": {"file": file} | {name: without_null(each) for name, each in model.get("properties", {}).items()},
        "required": [*(["file"] if form.needs_file else []), *model.get("required", ())],
        "additionalProperties": False,
    }


def _request_body(operation: Operation, schemas: Schemas) -> JsonObject:
    content: JsonObject = {}
    required = False
    for body in operation.bodies:
        if isinstance(body, Form):
            content["multipart/form-data"], required = {"schema": _form(body, schemas)}, True
        elif isinstance(body, Text):
            # Client generators refuse YAML as a media type, so it is only mentioned.
            content["application/json"] = {"schema": schemas.of(body.shape), "example": operation.example}
            return {"description": "JSON or YAML, whatever the Content-Type.", "required": True, "content": content}
        else:
            content["application/json"] = {"schema": (schema := schemas.of(body)), "example": operation.example}
            # An empty body is read as {}.
            required = required or "$ref" not in schema or "required" in schemas.fields_of(body)
    return {"required": required, "content": content}


def _file(media_type: str) -> JsonObject:
    if "yaml" in media_type:
        # Some tools parse it before they check it, and others keep the text.
        return {}
    return {"type": "string"} if media_type.startswith("text/") else BINARY


def _responses(call: Call, schemas: Schemas) -> JsonObject:
    if isinstance(reply := call.operation.reply, File):
        content: JsonObject = {each.partition(";")[0]: {"schema": _file(each)} for each in reply.media_types}
    else:
        schema = schemas.of(reply)
        content = {"application/json": {"schema": schema, "example": sample(schema, schemas.components_for(schema))}}
    done = {str(each): {"description": HTTPStatus(each).phrase, "content": content} for each in call.operation.statuses}
    refusals = [status for status in PROBLEMS if status != 413 or call.method != "get"]
    return done | {str(status): {"$ref": f"#/components/responses/Problem{status}"} for status in refusals}


def _operation(call: Call, schemas: Schemas) -> JsonObject:
    operation = call.operation
    summary, _, description = " ".join(operation.text.split()).partition(". ")
    taken = [
        *parameters.in_path(call.route),
        *(parameters.in_query(schemas.fields_of(operation.query)) if operation.query else ()),
        *([{"$ref": "#/components/parameters/IdempotencyKey"}] if call.method == "post" else ()),
    ]
    described = {
        "operationId": operation.name,
        "tags": [call.area],
        "summary": summary.removesuffix("."),
        "description": description,
        "parameters": taken,
        "requestBody": operation.bodies and _request_body(operation, schemas),
        "responses": _responses(call, schemas),
    }
    return {name: value for name, value in described.items() if value}


@cache
def document() -> JsonObject:
    schemas = Schemas([shapes.Problem, *(each for call in calls() for each in _types_in(call.operation))])
    paths: JsonObject = {}
    for call in calls():
        path = parameters.IN_ROUTE.sub(r"{\2}", f"/{call.route}")
        paths.setdefault(path, {})[call.method] = _operation(call, schemas)
    problem = {"application/problem+json": {"schema": schemas.of(shapes.Problem)}}
    responses = {
        f"Problem{status}": {"description": text, "content": problem}
        | ({"headers": RETRY_AFTER} if status in (429, 503) else {})
        for status, text in PROBLEMS.items()
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Casework", "version": "1", "description": INTRODUCTION},
        "servers": [{"url": "/api/v1"}],
        "security": [{"key": []}],
        "tags": [{"name": area} for area in AREAS],
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "parameters": {"IdempotencyKey": parameters.IDEMPOTENCY_KEY},
            "responses": responses,
            "schemas": schemas.components_for([paths, responses]),
        },
    }
