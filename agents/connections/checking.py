"""Checking arguments against a tool's schema, which a stranger may have written."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from decimal import Decimal
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from agents.connections.outcomes import ToolRefused
from core import jsontext
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import clip, storable, suggest
from core.validation import MOST_ERRORS, Path, spell_path

Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]

# References that each lead to several more can make a short schema endless.
MOST_REFERENCES = 10_000
_WIDENING = {
    "additionalProperties",
    "patternProperties",
    "unevaluatedProperties",
    "allOf",
    "anyOf",
    "oneOf",
    "$ref",
    "if",
}
_references: ContextVar[Iterator[int]] = ContextVar("references")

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
    "uniqueItems": "Give each item only once.",
}


def _is_integer(checker: object, value: object) -> bool:
    if isinstance(value, Decimal | float):
        return Decimal(value).is_finite() and value == Decimal(value).to_integral_value()
    return isinstance(value, int) and not isinstance(value, bool)


def _multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    with suppress(ArithmeticError):
        if validator.is_type(value, "number") and Decimal(str(value)) % Decimal(str(step)):
            yield ValidationError("")


def _bounded(follow: Keyword) -> Keyword:
    def keyword(validator: Any, reference: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        if next(_references.get()) > MOST_REFERENCES:
            raise RecursionError
        with suppress(Unresolvable):
            yield from follow(validator, reference, value, schema)

    return keyword


@functools.cache
def _adapted(draft: Any) -> Any:
    references = {name: _bounded(follow) for name, follow in draft.VALIDATORS.items() if name.lower().endswith("ref")}
    keywords = references | {"pattern": lambda *_: (), "multipleOf": _multiple_of}
    extend: Any = validators.extend
    return extend(draft, keywords, type_checker=draft.TYPE_CHECKER.redefine("integer", _is_integer))


def _harmless(node: Any) -> Any:
    """Without `$schema`, which would bring the stock validator back, or anything that runs `patternProperties`."""
    if isinstance(node, list):
        return [_harmless(each) for each in node]
    if not isinstance(node, dict):
        return node
    dropped = {"$schema"} if isinstance(node.get("$schema"), str) else set()
    if "patternProperties" in node:
        dropped |= {"patternProperties", "additionalProperties", "unevaluatedProperties"}
    return {name: _harmless(inner) for name, inner in node.items() if name not in dropped}


def _must_be(errors: list[Any]) -> str:
    wanted = [error.validator_value for error in errors]
    names = dict.fromkeys(name for each in wanted for name in (each if isinstance(each, list) else [each]))
    return f"This must be {' or '.join(_TYPES[name] for name in names)}."


def _in_words(error: Any) -> Iterator[tuple[Path, str]]:
    path, rule, wanted = tuple(error.absolute_path), error.validator, error.validator_value
    if rule == "required":
        yield from (((*path, name), "This is required.") for name in wanted if name not in error.instance)
    elif rule == "additionalProperties":
        known = error.schema.get("properties", {})
        unknown = itertools.islice((name for name in error.instance if name not in known), MOST_ERRORS)
        yield from (((*path, name), f"Unknown field. {suggest(name, known)}") for name in unknown)
    elif rule == "type":
        yield path, _must_be([error])
    elif rule in ("anyOf", "oneOf") and error.context:
        # The form that has the right type is the one that was meant.
        misfits = [each for each in error.context if each.validator == "type" and not each.relative_path]
        ruled_out = {each.relative_schema_path[0] for each in misfits}
        meant = next((each for each in error.context if each not in misfits and _form(each) not in ruled_out), None)
        yield from _in_words(meant) if meant else [(path, _must_be(misfits))]
    else:
        spelled = ", ".join(map(jsontext.dumps, wanted)) if rule == "enum" else jsontext.dumps(wanted)
        yield path, _MESSAGES.get(rule, "The tool does not accept this value.").format(clip(spelled, 300))


def _form(error: Any) -> object:
    return next(iter(error.relative_schema_path), None)


def argument_faults(schema: JsonObject, arguments: JsonObject) -> dict[str, list[str]]:
    """By field. What a broken schema leaves unchecked is for the service to judge."""
    faults: dict[str, list[str]] = defaultdict(list)
    # An argument that the tool does not name could make a repeat look new, or shadow a pinned one in another case.
    if schema.get("properties") and not schema.keys() & _WIDENING:
        schema = schema | {"additionalProperties": False}
    _references.set(itertools.count())
    with suppress(Exception):
        draft = _adapted(validators.validator_for(schema, default=Draft202012Validator))
        errors = draft(_harmless(schema), registry=Registry()).iter_errors(arguments)
        for error in itertools.islice(errors, MOST_ERRORS):
            for path, message in _in_words(error):
                messages = faults[spell_path(path) if path else "arguments"]
                if storable(message) not in messages:
                    messages.append(storable(message))
    return dict(faults)


def refuse_faults(schema: JsonObject, arguments: JsonObject) -> None:
    if faults := argument_faults(schema, arguments):
        raise ToolRefused(f"Nothing was sent. {Invalid(faults)}")
