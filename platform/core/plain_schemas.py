"""JSON Schemas for a model to read."""

from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from core.jsontext import JsonObject
from core.validation import Input


class _Plain(GenerateJsonSchema):
    """No titles, defaults or nulls: they cost tokens and confuse small models."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonObject:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonObject:
        return self.generate_inner(schema["schema"])


@cache
def plain_schema(arguments: type[Input]) -> JsonObject:
    schema = arguments.model_json_schema(schema_generator=_Plain)
    return {field: value for field, value in schema.items() if field not in ("title", "description")}
