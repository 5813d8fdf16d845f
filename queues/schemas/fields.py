"""A schema's top-level fields, for columns, labels, forms and imported cells."""

from dataclasses import dataclass
from typing import Any, Literal

from core.jsontext import JsonObject
from queues.schemas.structure import target_of

FieldType = Literal["text", "number", "integer", "boolean", "date", "datetime", "other"]

SCHEMA_OF: dict[FieldType, JsonObject] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "datetime": {"type": "string", "format": "date-time"},
}
_TYPE_OF = {(schema["type"], schema.get("format")): name for name, schema in SCHEMA_OF.items()}


@dataclass(frozen=True)
class Field:
    name: str
    # Its label: the name, unless the schema gives one.
    title: str
    type: FieldType
    choices: tuple[Any, ...] = ()
    required: bool = False
    description: str = ""


def _parts(root: JsonObject, node: Any, seen: set[int]) -> list[JsonObject]:
    """The node and all that applies with it for certain. "This or null" is read as this."""
    if not isinstance(node, dict) or id(node) in seen:
        return []
    seen.add(id(node))
    forms = [form for form in node.get("anyOf") or node.get("oneOf") or () if form != {"type": "null"}]
    others = [target_of(root, node.get("$ref", "")), *node.get("allOf", ()), *(forms if len(forms) == 1 else ())]
    return [node, *(part for other in others for part in _parts(root, other, seen))]


def _type(said: JsonObject) -> FieldType:
    stated = said.get("type", [])
    types = {*(stated if isinstance(stated, list) else [stated])} - {"null"}
    if not types:
        kinds = {str: "string", bool: "boolean", int: "integer", list: "array", dict: "object"}
        types = {kinds.get(type(each), "number") for each in said.get("enum", ()) if each is not None}
    if "number" in types:
        types.discard("integer")
    if len(types) != 1:
        return "other"
    [only] = types
    return _TYPE_OF.get((only, said.get("format"))) or _TYPE_OF.get((only, None), "other")


def fields_of(schema: JsonObject | None) -> list[Field]:
    """In the schema's order."""
    if not schema:
        return []
    parts = _parts(schema, schema, set())
    required = dict.fromkeys(name for part in parts for name in part.get("required", ()))
    described: dict[str, JsonObject] = {}
    for part in parts:
        for name, node in part.get("properties", {}).items():
            for each in _parts(schema, node, set()) or ([{}] if node else []):
                described[name] = each | described.get(name, {})
    described |= {name: {} for name in required if name not in described}
    return [
        Field(
            name=name,
            title=said.get("title") or name,
            type=_type(said),
            choices=tuple(each for each in said.get("enum", ()) if not isinstance(each, dict | list | None)),
            required=name in required,
            description=said.get("description", ""),
        )
        for name, said in described.items()
    ]
