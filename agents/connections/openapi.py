"""The operations of an OpenAPI 3 document, in the form that an HTTP connection takes."""

import re
from collections.abc import Container, Iterator
from typing import Any, get_args

from agents.connections.fields import check_header_name
from agents.connections.openapi_schemas import Flattener, Unsupported, described, listed, mapping, resolve
from agents.connections.operations import NAME_CHARS, Method, Operation
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import clip
from core.validation import parse

# OpenAPI says that these are not parameters, whatever a document claims.
IGNORED_HEADERS = ("accept", "content-type", "authorization")


def _unused(name: str, taken: Container[str]) -> str:
    name = re.sub("[^A-Za-z0-9_-]+", "_", name).strip("_") or "unnamed"
    unused, number = name[:NAME_CHARS], 1
    while unused in taken:
        number += 1
        unused = f"{name[: NAME_CHARS - 6]}_{number}"
    return unused


def _parameter(name: Any, place: Any, required: bool, schema: JsonObject, description: Any = None) -> JsonObject:
    own_type = schema.pop("type") if isinstance(schema.get("type"), str) and schema["type"] != "null" else "any"
    parameter = {"name": str(name), "in": place, "type": own_type, "required": required}
    return parameter | {
        "description": described(description, schema.pop("description", None)),
        "schema": schema or None,
    }


def _why_not(parameter: JsonObject, schema: JsonObject) -> str | None:
    name, place = str(parameter.get("name")), parameter.get("in")
    if place not in ("path", "query", "header"):
        return f"It needs {clip(name, 100)} sent in a {clip(str(place), 20)}."
    repeated = place == "query" and parameter.get("style", "form") == "form" and parameter.get("explode", True)
    if schema.get("type") == "object" or (schema.get("type") == "array" and not repeated):
        return f"It needs {clip(name, 100)} packed into the {place} in a special way."
    if place == "header":
        try:
            check_header_name(name)
        except ValueError as error:
            return str(error)
    return None


def _address_parameters(flattener: Flattener, declared: list[Any]) -> Iterator[JsonObject]:
    resolved = [resolve(flattener.document, each) for each in declared]
    # An operation's own come last, and replace its path's.
    for each in {(str(each.get("name")), str(each.get("in"))): each for each in resolved}.values():
        if each.get("in") == "header" and str(each.get("name")).lower() in (*IGNORED_HEADERS, "idempotency-key"):
            continue
        schema, required = flattener.flatten(each.get("schema")), each.get("required") is True
        if (reason := _why_not(each, schema)) is None:
            yield _parameter(each.get("name"), each["in"], required, schema, each.get("description"))
        elif required:
            raise Unsupported(reason)


def _body_parameters(flattener: Flattener, body: JsonObject) -> Iterator[JsonObject]:
    if not (content := mapping(body.get("content"))):
        return
    as_json = next((each for media, each in content.items() if media.startswith(("application/json", "*/*"))), None)
    if as_json is None:
        raise Unsupported(f"Its body is {clip(next(iter(content)), 100)}, and only JSON can be sent.")
    schema = flattener.flatten(mapping(as_json).get("schema"))
    if "properties" not in schema and body.get("required") is True:
        raise Unsupported("Its body is not one object with named fields.")
    for name, field in schema.get("properties", {}).items():
        yield _parameter(name, "body", name in schema.get("required", ()), field)


def _operation(flattener: Flattener, name: str, method: str, path: str, item: JsonObject) -> JsonObject:
    source = mapping(item[method.lower()])
    declared = listed(item.get("parameters")) + listed(source.get("parameters"))
    body = resolve(flattener.document, source.get("requestBody"))
    parameters: dict[str, JsonObject] = {}
    for each in (*_address_parameters(flattener, declared), *_body_parameters(flattener, body)):
        if len(parameters) == limits.PARAMETERS:
            raise Unsupported(f"It has more than {limits.PARAMETERS} parameters.")
        own = _unused(f"{each['in']}_{each['name']}" if each["name"] in parameters else each["name"], parameters)
        parameters[own] = each if own == each["name"] else each | {"name": own, "sent_as": each["name"]}
    operation = {"name": name, "method": method, "path": path, "parameters": list(parameters.values())}
    operation["description"] = described(source.get("summary"), source.get("description"))
    return parse(Operation, operation).model_dump(by_alias=True, exclude_none=True)


def _server(document: JsonObject) -> str | None:
    server = mapping(next(iter(listed(document.get("servers"))), None))
    url = described(server.get("url"))
    return url if url.startswith(("http://", "https://")) and "{" not in url else None


def operations_in(document: Any) -> JsonObject:
    """Those that can be used, those that cannot and why, and the base address that the document suggests."""
    version = mapping(document).get("openapi")
    if isinstance(version, dict | list) or not str(version).startswith("3"):
        raise Invalid.field("body", 'This is not an OpenAPI 3 document, which has "openapi: 3..." at its top.')
    operations: dict[str, JsonObject] = {}
    skipped, spent = [], 0
    for path, item in mapping(document.get("paths")).items():
        try:
            item = resolve(document, item)
        except Unsupported as reason:
            skipped.append({"method": "", "path": path, "reason": str(reason)})
            continue
        for method in (each for each in get_args(Method) if each.lower() in item):
            if spent > limits.OPENAPI_BYTES or len(operations) + len(skipped) >= limits.OPENAPI_OPERATIONS:
                raise Invalid.field("body", "The document describes too much. Cut it down to the paths that you need.")
            named = described(mapping(item[method.lower()]).get("operationId"), f"{method.lower()} {path}")
            name, flattener = _unused(named, operations), Flattener(document)
            try:
                operations[name] = _operation(flattener, name, method, path, item)
            except (Unsupported, Invalid) as reason:
                skipped.append({"method": method, "path": clip(path, 2_000), "reason": str(reason)})
            spent += flattener.spent
    return {"url": _server(document), "operations": list(operations.values()), "skipped": skipped}
