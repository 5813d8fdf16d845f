"""A schema's fields as rows that people edit. Whatever else the schema says is kept, or the edit is refused."""

from contextlib import suppress
from typing import Any

from core import jsontext
from core.errors import Invalid
from core.jsontext import JsonObject, Number
from core.text import clip
from queues.schemas import Field, FieldType, fields_of
from queues.schemas.fields import SCHEMA_OF
from queues.schemas.structure import IN_PLACE

BY_HAND = "Change it in the JSON Schema below."
_CLASSES = {"number": (int, Number), "integer": (int,), "boolean": (bool,)}
_EDITED = ("title", "description", "type", "enum")


def _spelled(choice: Any) -> str:
    return choice if isinstance(choice, str) else jsontext.dumps(choice)


def _row(field: Field, node: Any) -> JsonObject:
    own = node if isinstance(node, dict) else {}
    return {
        "name": field.name,
        "label": own.get("title"),
        "help": own.get("description"),
        "type": field.type,
        "required": field.required or None,
        "choices": "\n".join(map(_spelled, field.choices)) or None,
    }


def rows_of(schema: JsonObject) -> list[JsonObject]:
    """For the fields that the schema itself lists."""
    fields = {field.name: field for field in fields_of(schema)}
    return [_row(fields[name], node) for name, node in schema.get("properties", {}).items() if name in fields]


def also_said(schema: JsonObject, row: JsonObject) -> str:
    """What the row cannot show of its field."""
    node = schema["properties"][row["name"]]
    shown = {*_EDITED, *SCHEMA_OF.get(row["type"], ())}
    rest = [f"{key} {_spelled(value)}" for key, value in node.items() if key not in shown] if node is not True else []
    return clip(", ".join(rest), 200)


def has_other_rules(schema: JsonObject) -> bool:
    shown = {"type", "properties", "required", "$schema", "$id", "title", "description"}
    return bool(schema.keys() - shown - ({"additionalProperties"} if is_closed(schema) else set()))


def is_closed(schema: JsonObject) -> bool:
    return schema.get("additionalProperties") is False


def _mentions(value: Any, name: str) -> bool:
    if isinstance(value, dict):
        return name in value or any(_mentions(inner, name) for key, inner in value.items() if key != "type")
    return value == name or (isinstance(value, list) and any(_mentions(inner, name) for inner in value))


def _is_tied(schema: JsonObject, name: str) -> bool:
    rules = [schema.get(keyword) for keyword in (*IN_PLACE, "dependentRequired", "propertyNames")]
    return _mentions([*rules, schema.get("$defs") if "$ref" in schema or any(rules) else None], name)


def _choice(text: str, type: str) -> Any:
    if type not in _CLASSES:
        return text
    with suppress(ValueError):
        value = jsontext.read_untrusted(text.encode())
        if value.__class__ in _CLASSES[type]:
            return value
    raise ValueError(f"“{clip(text, 100)}” is not of this field's type.")


def _retyped(node: JsonObject, old: FieldType, new: FieldType) -> JsonObject:
    takes_null = isinstance(node.get("type"), list) and "null" in node["type"]
    dropped = {"type", *SCHEMA_OF.get(old, ())}
    typed = dict(SCHEMA_OF.get(new, {}))
    if takes_null and typed:
        typed["type"] = [typed["type"], "null"]
    return {key: value for key, value in node.items() if key not in dropped} | typed


def _changed(node: Any, was: JsonObject, row: JsonObject, at: str) -> Any:
    differs = {part for part in ("label", "help", "type", "choices") if row.get(part) != was.get(part)}
    if not differs:
        return node
    node = dict(node) if isinstance(node, dict) else {}
    for part in sorted(differs & {"type", "choices"}) if node.keys() & {"$ref", "const", *IN_PLACE} else ():
        raise Invalid.field(f"{at}.{part}", f"Other rules of the schema decide this. {BY_HAND}")
    for part, keyword in (("label", "title"), ("help", "description")):
        if part in differs:
            node = node | {keyword: row[part]} if part in row else {k: v for k, v in node.items() if k != keyword}
    if "type" in differs:
        node = _retyped(node, was.get("type", "other"), row["type"])
    if differs & {"type", "choices"}:
        listed = node.pop("enum", [])
        # A line that was left alone keeps its value, and what no line could show stays.
        known = {} if "type" in differs else {_spelled(each): each for each in listed}
        lines = dict.fromkeys(line if line in known else line.strip() for line in row.get("choices", "").split("\n"))
        try:
            choices = [known[line] if line in known else _choice(line, row["type"]) for line in lines if line]
        except ValueError as error:
            raise Invalid.field(f"{at}.choices", str(error)) from None
        if choices:
            node["enum"] = choices + [each for each in listed if each == "" or isinstance(each, dict | list | None)]
    return node


def with_rows(schema: JsonObject, rows: list[tuple[JsonObject | None, JsonObject]], *, closed: bool) -> JsonObject:
    """Takes each row as it was, or None for a new one, and as it is now. Faults are at `fields[N].part`."""
    old, shown = schema.get("properties", {}), {row["name"] for row in rows_of(schema)}
    properties = {}
    for place, (was, row) in enumerate(rows):
        at, name = f"fields[{place}]", row.get("name", "")
        if name != (was or {}).get("name") and not (name := name.strip()):
            raise Invalid.field(f"{at}.name", "Name this field, or remove it.")
        if name in properties or name in old.keys() - shown:
            raise Invalid.field(f"{at}.name", "Another field has this name.")
        properties[name] = _changed(old[was["name"]] if was else {}, was or {}, row, at)
    for name in shown - properties.keys():
        if _is_tied(schema, name):
            raise Invalid.field("fields", f"Other rules of the schema name “{clip(name, 100)}”. {BY_HAND}")
    wanted = [name for name, (_, row) in zip(properties, rows, strict=True) if row.get("required")]
    kept = [name for name in schema.get("required", ()) if name in wanted or name not in {*shown, *properties}]
    changed: JsonObject = {"type": "object"} if not schema else dict(schema)
    changed["properties"] = properties | {name: node for name, node in old.items() if name not in shown}
    changed["required"] = list(dict.fromkeys(kept + wanted))
    if closed and isinstance(schema.get("additionalProperties"), dict):
        raise Invalid.field("closed", f"Other rules of the schema decide this. {BY_HAND}")
    if closed:
        changed["additionalProperties"] = False
    elif is_closed(schema):
        del changed["additionalProperties"]
    changed = {key: value for key, value in changed.items() if value or key not in ("properties", "required")}
    for place, (field, (_, row)) in enumerate(zip(fields_of(changed), rows, strict=False)):
        if field.required and not row.get("required"):
            raise Invalid.field(f"fields[{place}].required", f"Other rules of the schema require this. {BY_HAND}")
    return {} if changed == {"type": "object"} else changed
