"""The document as the reference page shows it: areas of calls, and tables of fields."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from casework.api.openapi.schemas import REF
from core import durations
from core.jsontext import JsonObject
from core.validation import SLUG_PATTERN

BY_FORMAT = {"uuid": "UUID", "date-time": "time", "date": "date", "binary": "file"}
BY_PATTERN = {f"^{SLUG_PATTERN}$": "slug", f"^{durations.PATTERN.pattern}$": "duration"}
BY_TYPE = {"string": "text", "integer": "whole number", "boolean": "true or false"}
BOUNDS = {
    "minimum": "At least {:,}.",
    "maximum": "At most {:,}.",
    "maxLength": "Up to {:,} characters.",
    "maxItems": "Up to {:,} items.",
}


class Row(NamedTuple):
    name: str
    type: SafeString
    required: bool
    about: SafeString


def _prose(text: str) -> SafeString:
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def _either(choices: list[SafeString], between: str = " or ") -> SafeString:
    return mark_safe(between.join(choices))


def _type(schema: JsonObject) -> SafeString:
    if "$ref" in schema:
        return format_html('<a href="#{0}">{0}</a>', schema["$ref"].removeprefix(REF))
    if "anyOf" in schema:
        return _either([_type(each) for each in schema["anyOf"]])
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        return _either([format_html("<code>{}</code>", json.dumps(each).strip('"')) for each in values], ", ")
    if isinstance(kind := schema.get("type", "anything"), list):
        return _either([_type({"type": each}) for each in kind])
    if kind == "array":
        return format_html("list of {}", _type(schema["items"]))
    if isinstance(values := schema.get("additionalProperties"), dict):
        return format_html("object of {}", _type(values))
    known = BY_FORMAT.get(schema.get("format", "")) or BY_PATTERN.get(schema.get("pattern", ""))
    return escape(known or BY_TYPE.get(kind, kind))


def _row(name: str, schema: JsonObject, required: bool) -> Row:
    said = schema.get("anyOf", [{}])[0] | schema
    notes = [
        said.get("description", ""),
        *(text.format(said[bound]) for bound, text in BOUNDS.items() if bound in said),
    ]
    if said.get("default") not in (None, False, ""):
        notes.append(f"Default: `{json.dumps(said['default']).strip(chr(34))}`.")
    return Row(name, _type(schema), required, _prose(" ".join(filter(None, notes))))


def _rows(schema: JsonObject) -> list[Row]:
    required = schema.get("required", ())
    rows = [_row(name, field, name in required) for name, field in schema.get("properties", {}).items()]
    return sorted(rows, key=lambda row: not row.required)


def _content(content: JsonObject, components: JsonObject) -> list[JsonObject]:
    """Media types that share a schema are shown together."""
    alike = defaultdict(list)
    for media_type, described in content.items():
        alike[json.dumps(described)].append(media_type)
    shown = []
    for text, media_types in alike.items():
        schema, example = (described := json.loads(text))["schema"], described.get("example")
        rows = _rows(components.get(schema.get("$ref", "").removeprefix(REF), schema))
        example = example is not None and json.dumps(example, indent=2)
        shown.append({"media_types": media_types, "type": _type(schema), "rows": rows, "example": example})
    return shown


def _call(path: str, method: str, operation: JsonObject, components: JsonObject) -> JsonObject:
    statuses = [status for status in operation["responses"] if status.startswith("2")]
    body = operation.get("requestBody", {})
    in_query = [each for each in operation.get("parameters", ()) if each.get("in") == "query"]
    return {
        "name": operation["operationId"],
        "method": method,
        "path": path,
        "summary": operation["summary"],
        "about": _prose(" ".join(each.get("description", "") for each in (operation, body)).strip()),
        "query": [_row(each["name"], each["schema"] | each, each.get("required", False)) for each in in_query],
        "bodies": _content(body.get("content", {}), components),
        "statuses": statuses,
        "replies": _content(operation["responses"][statuses[0]]["content"], components),
    }


def reference(document: JsonObject) -> JsonObject:
    components = document["components"]["schemas"]
    areas = defaultdict(list)
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            areas[operation["tags"][0]].append(_call(path, method, operation, components))
    return {
        "introduction": [_prose(each) for each in document["info"]["description"].split("\n\n")],
        "problems": [
            (name[-3:], _prose(each["description"])) for name, each in document["components"]["responses"].items()
        ],
        "areas": dict(areas),
        "shapes": [
            {"name": name, "about": _prose(each.get("description", "")), "rows": _rows(each), "type": _type(each)}
            for name, each in components.items()
        ],
    }
