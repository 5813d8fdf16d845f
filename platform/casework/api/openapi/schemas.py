"""JSON Schemas for the models and shapes that endpoints declare."""

import re
from collections.abc import Hashable, Iterable
from datetime import timedelta
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from core import durations
from core.jsontext import JsonObject

REF = "#/components/schemas/"


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(re.sub(r"^Listed\[(\w+)\]$", r"\1List", name))

    def encode_default(self, dft: Any) -> Any:
        return durations.spell(dft) if isinstance(dft, timedelta) else super().encode_default(dft)

    def default_schema(self, schema: Any) -> JsonObject:
        """Only plain defaults are shown. A null one means "left out", which is not always what sending null means."""
        generated = super().default_schema(schema)
        if isinstance(generated.get("default"), dict | list | None):
            generated.pop("default", None)
        return generated

    def dict_schema(self, schema: Any) -> JsonObject:
        """For keys with a pattern, pydantic's form lets all other keys through, and generators cannot read it."""
        generated = super().dict_schema(schema)
        for pattern, values in generated.pop("patternProperties", {}).items():
            generated |= {"propertyNames": {"pattern": pattern}, "additionalProperties": values}
        return generated

    def sort(self, value: JsonObject, parent_key: str | None = None) -> JsonObject:
        return value


class Schemas:
    """Objects are named components. Choices stand in place, since many share the name Status or Kind."""

    def __init__(self, types: Iterable[Any]) -> None:
        adapters: list[Any] = [(each, "validation", TypeAdapter(each)) for each in dict.fromkeys(types)]
        roots, shared = TypeAdapter.json_schemas(adapters, ref_template=REF + "{model}", schema_generator=_Generator)
        self._defined: JsonObject = shared["$defs"]
        self._roots = {each: root for (each, _), root in roots.items()}

    def of(self, declared: Hashable) -> JsonObject:
        return dict(self._tidied(self._roots[declared]))

    def fields_of(self, declared: Hashable) -> JsonObject:
        """The object itself, and not a reference to it."""
        return dict(self._tidied(self._defined[self._roots[declared]["$ref"].removeprefix(REF)]))

    def components_for(self, user: object) -> JsonObject:
        """Those that `user` refers to, however indirectly."""
        found: JsonObject = {}
        to_read = [user]
        while to_read:
            if isinstance(node := to_read.pop(), dict):
                if (ref := node.get("$ref", "")).startswith(REF) and (name := ref.removeprefix(REF)) not in found:
                    found[name] = self._tidied(self._defined[name]) | {"title": name}
                    to_read.append(found[name])
                to_read += node.values()
            elif isinstance(node, list):
                to_read += node
        return dict(sorted(found.items()))

    def _tidied(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self._tidied(each) for each in node]
        if not isinstance(node, dict):
            return node
        tidied = {name: self._tidied(value) for name, value in node.items()}
        if "$ref" in node and "enum" in (target := self._defined[node["$ref"].removeprefix(REF)]):
            del tidied["$ref"]
            return {"type": target["type"], "enum": target["enum"]} | tidied
        return tidied


def without_null(schema: JsonObject) -> JsonObject:
    """A URL or a form cannot say null."""
    if "anyOf" not in schema:
        return schema
    choices = [each for each in schema["anyOf"] if each.get("type") != "null"]
    others = {name: value for name, value in schema.items() if name != "anyOf"}
    return dict(choices[0] | others) if len(choices) == 1 else {"anyOf": choices} | others
