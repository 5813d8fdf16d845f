"""An OpenAPI document's schemas as self-contained JSON Schemas of bounded size."""

from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from core import jsontext
from core.jsontext import JsonObject
from core.text import clip

TYPES = ("string", "number", "integer", "boolean", "array", "object")
BOUNDS = ("minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems")
DEEPEST = 8
MOST_HOPS = 20
MOST_CHOICES = 300
DESCRIPTION_CHARS = 1_000
# References let a short document describe an endless schema. Past this, nested parts accept anything.
OPERATION_BYTES = 50_000
BYTES_FOR_A_VISIT = 20


class Unsupported(Exception):
    """Why an operation cannot be offered."""


def mapping(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def described(*texts: Any) -> str:
    """The first that is text."""
    return clip(next((text for text in texts if isinstance(text, str) and text), ""), DESCRIPTION_CHARS).strip()


def resolve(document: JsonObject, node: Any) -> JsonObject:
    """Follows references within the document. Nothing is ever fetched."""
    for _ in range(MOST_HOPS):
        if not isinstance(reference := mapping(node).get("$ref"), str):
            return mapping(node)
        if not reference.startswith("#/"):
            raise Unsupported("It refers to another file. Bundle the document into one.")
        target: Any = document
        for step in unquote(reference[2:]).split("/"):
            places = {str(place): each for place, each in enumerate(target)} if isinstance(target, list) else target
            target = mapping(places).get(step.replace("~1", "/").replace("~0", "~"))
        if target is None:
            raise Unsupported(f"It refers to {clip(reference, 100)}, which the document does not have.")
        node = mapping(target) | {name: value for name, value in node.items() if name != "$ref"}
    raise Unsupported("Its references go round in a circle.")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def _own_keywords(node: JsonObject) -> JsonObject:
    schema: JsonObject = {}
    types = [each for each in TYPES if each in (listed(node.get("type")) or [node.get("type")])]
    if types := types or ["object"] * ("properties" in node):
        nullable = node.get("nullable") is True or "null" in listed(node.get("type"))
        schema["type"] = [*types, *["null"] * nullable] if nullable or types[1:] else types[0]
    schema |= {name: text for name in ("description", "format") if (text := described(node.get(name)))}
    schema |= {name: node[name] for name in BOUNDS if _is_number(node.get(name))}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        # A number since OpenAPI 3.1; before, a flag on the bound.
        if _is_number(node.get(exclusive)):
            schema[exclusive] = node[exclusive]
        elif node.get(exclusive) is True and bound in schema:
            schema[exclusive] = schema.pop(bound)
    choices = [node["const"]] if "const" in node else listed(node.get("enum"))
    if 0 < len(choices) <= MOST_CHOICES and not any(isinstance(each, dict | list) for each in choices):
        schema["enum"] = choices
    if required := [name for name in listed(node.get("required")) if isinstance(name, str)]:
        schema["required"] = required
    return schema


def _merged(one: JsonObject, other: JsonObject) -> JsonObject:
    merged = other | one
    if "properties" in one and "properties" in other:
        merged["properties"] = one["properties"] | other["properties"]
    if "required" in one and "required" in other:
        merged["required"] = list(dict.fromkeys(one["required"] + other["required"]))
    return merged


class Flattener:
    """For the schemas of one operation, which share an allowance."""

    def __init__(self, document: JsonObject) -> None:
        self.document = document
        self.spent = 0

    def flatten(self, node: Any, within: tuple[Any, ...] = ()) -> JsonObject:
        """`within` holds the reference, or None, of each schema around this one."""
        self.spent += BYTES_FOR_A_VISIT
        reference = mapping(node).get("$ref")
        if len(within) > DEEPEST or (reference and reference in within):
            return {}
        within, node = (*within, reference), resolve(self.document, node)
        schema = _own_keywords(node)
        self.spent += len(jsontext.encode(schema))
        if self.spent > OPERATION_BYTES and len(within) > 1:
            return {name: schema[name] for name in ("type",) if name in schema}
        if "items" in node:
            schema["items"] = self.flatten(node["items"], within)
        if properties := mapping(node.get("properties")):
            sent = [name for name, each in properties.items() if not resolve(self.document, each).get("readOnly")]
            self.spent += sum(map(len, properties))
            schema["properties"] = {name: self.flatten(properties[name], within) for name in sent}
            schema["required"] = [name for name in schema.get("required", ()) if name in sent or name not in properties]
        if forms := listed(node.get("anyOf") or node.get("oneOf")):
            schema["anyOf"] = [self.flatten(form, within) for form in forms]
        for part in listed(node.get("allOf")):
            schema = _merged(schema, self.flatten(part, within))
        return {"type": "null"} if node.get("type") == "null" else schema
