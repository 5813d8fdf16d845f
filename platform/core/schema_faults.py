"""What jsonschema finds, as sentences that name the field and the mend."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

from core import jsontext
from core.text import clip, storable, suggest
from core.validation import MOST_ERRORS, Path, spell_path

Fault = tuple[Path, str]

_TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object of named fields",
    "null": "null",
}
_MESSAGES = {
    "enum": "Use one of {}.",
    "const": "Use {}.",
    "minimum": "Use at least {}.",
    "maximum": "Use at most {}.",
    "exclusiveMinimum": "Use more than {}.",
    "exclusiveMaximum": "Use less than {}.",
    "multipleOf": "Use a multiple of {}.",
    "minLength": "Use at least {} characters.",
    "maxLength": "Use at most {} characters.",
    "minItems": "Give at least {} items.",
    "maxItems": "Give at most {} items.",
    "minProperties": "Give at least {} fields.",
    "maxProperties": "Give at most {} fields.",
    "uniqueItems": "Give each item only once.",
    "pattern": "This must match the pattern {}.",
}
_FORMATS = {
    "date": "Write a date, such as 2030-01-31.",
    "date-time": "Write a time with its zone, such as 2030-01-31T09:00:00Z.",
    "email": "Write an email address.",
    "uuid": "This must be a UUID.",
}


def _must_be(errors: list[Any]) -> str:
    wanted = [error.validator_value for error in errors]
    names = dict.fromkeys(name for each in wanted for name in (each if isinstance(each, list) else [each]))
    return f"This must be {' or '.join(_TYPES[name] for name in names)}."


def _form(error: Any) -> object:
    return next(iter(error.relative_schema_path), None)


def in_words(error: Any, otherwise: str) -> Fault:
    """For an error of `core.schema_validators`, whose paths lead to a missing or unknown field too."""
    path, rule, wanted = tuple(error.absolute_path), error.validator, error.validator_value
    if rule in ("required", "dependentRequired"):
        return path, "This is required."
    if rule == "additionalProperties":
        return path, f"Unknown field. {suggest(path[-1], error.schema.get('properties', {}))}"
    if rule == "type":
        return path, _must_be([error])
    if rule == "format":
        return path, _FORMATS[wanted]
    if rule in ("anyOf", "oneOf") and error.context:
        # The form that has the right type is the one that was meant.
        misfits = [each for each in error.context if each.validator == "type" and not each.relative_path]
        ruled_out = {_form(each) for each in misfits}
        meant = next((each for each in error.context if _form(each) is not None and _form(each) not in ruled_out), None)
        if meant or misfits:
            return in_words(meant, otherwise) if meant else (path, _must_be(misfits))
    if rule not in _MESSAGES:
        return path, otherwise
    spelled = ", ".join(map(jsontext.dumps, wanted[:100])) if rule == "enum" else jsontext.dumps(wanted)
    return path, _MESSAGES[rule].format(clip(spelled, 300))


def by_field(faults: Iterable[Fault], root: str) -> dict[str, list[str]]:
    """`root` names the whole value."""
    fields: dict[str, list[str]] = defaultdict(list)
    for path, message in islice(faults, MOST_ERRORS):
        messages = fields[spell_path(path) if path else root]
        if storable(message) not in messages:
            messages.append(storable(message))
    return dict(fields)
