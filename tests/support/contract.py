"""Holds the API's replies to its OpenAPI document, more strictly than a client would: no field may be undeclared."""

import json
from functools import cache

import jsonschema_rs
from django.urls import resolve

from casework.api.openapi.document import document
from casework.api.openapi.parameters import IN_ROUTE
from casework.api.urls import ROUTES

PREFIX = "/api/v1"
ROUTE_PATHS = {IN_ROUTE.sub(r"{\2}", route) for route in ROUTES}


def _closed(node):
    if isinstance(node, list):
        return [_closed(each) for each in node]
    if not isinstance(node, dict):
        return node
    closed = {name: _closed(value) for name, value in node.items()}
    return {"additionalProperties": False} | closed if node.get("type") == "object" and "properties" in node else closed


@cache
def _components():
    return _closed(document()["components"])


@cache
def _validator(schema):
    return jsonschema_rs.Draft202012Validator(json.loads(schema) | {"components": _components()}, validate_formats=True)


def _deepest(error):
    """Of the choices of an anyOf, the one that came closest."""
    choices = getattr(error.kind, "context", None)
    return _deepest(min(choices, key=len)[0]) if choices else error


def mismatches(schema, value):
    errors = map(_deepest, _validator(json.dumps(schema)).iter_errors(value))
    return [f"{error.instance_path}: {error.message[:300]}" for error in errors]


def check_reply(reply):
    """An httpx response hook."""
    request = reply.request
    if not request.url.path.startswith(PREFIX) or reply.status_code in (405, 500) or request.method == "HEAD":
        return
    path = IN_ROUTE.sub(r"{\2}", f"/{resolve(request.url.path).route}").removeprefix(PREFIX)
    if path.removeprefix("/") not in ROUTE_PATHS:
        return
    call = f"{request.method} {path} -> {reply.status_code}"
    operation = document()["paths"].get(path, {}).get(request.method.lower())
    assert operation or reply.is_client_error, f"{call}: declare it with @operation"
    if not operation:
        return
    declared = operation["responses"].get(str(reply.status_code))
    assert declared, f"{call}: this status is not declared"
    if "$ref" in declared:
        declared = document()["components"]["responses"][declared["$ref"].rpartition("/")[2]]
    media_type = reply.headers["Content-Type"].partition(";")[0]
    assert media_type in declared["content"], f"{call}: {media_type} is not declared"
    assert all(name in reply.headers for name in declared.get("headers", ())), f"{call}: a header is missing"
    if media_type in ("application/json", "application/problem+json"):
        found = mismatches(declared["content"][media_type]["schema"], json.loads(reply.read()))
        assert not found, f"{call} does not match its shape in casework.api.shapes: {found[:5]}"
