"""The shape of a process file, for editors and linters. Names and expressions are checked only by applying it."""

from datetime import timedelta
from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from agents.documents import DocumentText
from agents.specs import AgentSpec
from casework.designer.applying import QueueEntry
from casework.triggers.specs import TriggerSpec
from core import durations
from core.jsontext import JsonObject
from core.validation import Input, Slug


class _Written(Input):
    """A Casework process file: queues, documents, agents and triggers, each by its slug."""

    queues: dict[Slug, QueueEntry | None] | None = None
    documents: dict[Slug, DocumentText] | None = None
    agents: dict[Slug, AgentSpec] | None = None
    triggers: dict[Slug, TriggerSpec] | None = None


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonObject:
        """Pydantic would spell a default duration as P2D, which a file may not."""
        generated = super().default_schema(schema)
        if isinstance(default := schema.get("default"), timedelta):
            generated["default"] = durations.spell(default)
        return generated

    def dict_schema(self, schema: Any) -> JsonObject:
        generated = super().dict_schema(schema)
        return generated | ({"additionalProperties": False} if "patternProperties" in generated else {})


@cache
def process_schema() -> JsonObject:
    schema = _Written.model_json_schema(schema_generator=_Generator)
    return {"$schema": _Generator.schema_dialect} | schema | {"title": "Casework process file"}
