"""Typed input, checked by pydantic, with refusals that name the field and the mend."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, TypeVar
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails

from core import durations, limits
from core.errors import Invalid
from core.text import clip, storable, suggest

Path = tuple[str | int, ...]
UNSTORABLE = "Remove the NUL character or lone surrogate; it cannot be stored."
MOST_ERRORS = 100
SLUG_PATTERN = "[a-z0-9][a-z0-9_-]{0,62}"


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError(UNSTORABLE)
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("This cannot be blank.")
    return _storable(text)


def check_slug(text: str) -> str:
    if not re.fullmatch(SLUG_PATTERN, text):
        raise ValueError('Use up to 63 lower-case letters, digits, "-" and "_", starting with a letter or digit.')
    return text


def parse_time(text: object) -> datetime:
    try:
        time = text if isinstance(text, datetime) else datetime.fromisoformat(text)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError("Write an ISO 8601 time with a zone, such as 2030-01-31T09:00:00Z.") from None
    if time.tzinfo is None:
        raise ValueError("Add a time and zone, as in 2030-01-31T09:00:00Z or 2030-01-31T09:00:00+01:00.")
    if not 1900 <= time.year <= 9000:
        raise ValueError("Use a year between 1900 and 9000.")
    return time.astimezone(UTC)


def _parse_duration(value: object) -> timedelta:
    return value if isinstance(value, timedelta) else durations.parse(value)


def _parse_dollars(value: object) -> Decimal:
    with suppress(InvalidOperation):
        amount = Decimal(str(value))
        if 0 <= amount < 10**12 and amount == round(amount, 6):
            return amount
    raise ValueError("Write an amount of US dollars, such as 0.10, with at most six decimals.")


class _NotEmpty(AfterValidator):
    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | {"minLength": 1}


STORABLE = AfterValidator(_storable)
FILLED = _NotEmpty(_filled)
AS_STRING = WithJsonSchema({"type": "string"})

Name = Annotated[str, Field(max_length=limits.NAME_CHARS), FILLED]
Slug = Annotated[str, AfterValidator(check_slug), WithJsonSchema({"type": "string", "pattern": f"^{SLUG_PATTERN}$"})]
Id = Annotated[UUID, Field(strict=False)]
Time = Annotated[datetime, PlainValidator(parse_time), WithJsonSchema({"type": "string", "format": "date-time"})]
Duration = Annotated[
    timedelta,
    PlainValidator(_parse_duration),
    PlainSerializer(durations.spell),
    WithJsonSchema({"type": "string", "pattern": f"^{durations.PATTERN.pattern}$", "examples": ["5m"]}),
]
Dollars = Annotated[
    Decimal,
    PlainValidator(_parse_dollars),
    PlainSerializer(lambda amount: amount),
    WithJsonSchema({"type": "number", "minimum": 0, "exclusiveMaximum": 10**12, "description": "US dollars."}),
]
# Clipped rather than refused: a long stack trace must not keep a case from its ending.
Note = Annotated[str, STORABLE, AfterValidator(lambda text: clip(text, limits.NOTE_CHARS))]


class Named(Input):
    slug: Slug


_MESSAGES = {
    "missing": "This is required.",
    "string_type": "This must be text; put it in quotes.",
    "string_unicode": UNSTORABLE,
    "string_too_long": "Use at most {max_length:,} characters.",
    "int_type": "This must be a whole number.",
    "int_parsing": "This must be a whole number.",
    "bool_type": "This must be true or false.",
    "list_type": "This must be a list.",
    "dict_type": "This must be an object of named fields.",
    "model_type": "This must be an object of named fields.",
    "model_attributes_type": "This must be an object of named fields.",
    "too_long": "Give at most {max_length:,} items.",
    "too_short": "Give at least {min_length:,}.",
    "literal_error": "Use {expected}.",
    "enum": "Use {expected}.",
    "greater_than_equal": "Use at least {ge}.",
    "less_than_equal": "Use at most {le}.",
    "uuid_parsing": "This must be a UUID.",
    "uuid_type": "This must be a UUID.",
    "value_error": "{error}",
}


def _field_names(schema: type[BaseModel], path: Path) -> list[str]:
    """The fields allowed at `path`, found by walking the JSON Schema."""
    root = node = schema.model_json_schema()

    def resolve(node: dict[str, Any]) -> dict[str, Any]:
        node = node.get("anyOf", [node])[0]
        return resolve(root["$defs"][node["$ref"].rpartition("/")[2]]) if "$ref" in node else node

    for step in path:
        node = resolve(node)
        by_slug: Any = next(iter(node.get("patternProperties", {}).values()), {})
        node = node.get("properties", {}).get(step) or node.get("items") or node.get("additionalProperties") or by_slug
    return list(resolve(node).get("properties", ()))


def _message(schema: type[BaseModel], error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        return f"Unknown field. {suggest(str(error['loc'][-1]), _field_names(schema, error['loc'][:-1]))}"
    template = _MESSAGES.get(error["type"])
    return template.format(**error.get("ctx", {})) if template else f"{error['msg']}."


def faults(schema: type[BaseModel], error: ValidationError) -> Iterator[tuple[Path, str]]:
    for each in error.errors(include_url=False, include_input=False)[:MOST_ERRORS]:
        yield tuple(step for step in each["loc"] if step != "[key]"), _message(schema, each)


def spell_path(path: Sequence[str | int]) -> str:
    spelled = "".join(f"[{step}]" if isinstance(step, int) else f".{clip(step, 100)}" for step in path)
    return storable(spelled.removeprefix(".")) or "body"


Schema = TypeVar("Schema", bound=BaseModel)


def parse(schema: type[Schema], value: object, *, at: Path = ()) -> Schema:
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        errors = defaultdict(list)
        for path, message in faults(schema, error):
            errors[spell_path(at + path)].append(message)
        raise Invalid(errors) from None
