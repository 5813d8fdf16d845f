"""Checking arguments against a tool's schema, which a stranger may have written."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agents.connections.outcomes import ToolRefused
from core.errors import Invalid
from core.jsontext import JsonObject
from core.schema_faults import Fault, by_field, in_words
from core.schema_validators import draft_of, errors_in, validator_for

MOST_STEPS = 50_000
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


def _harmless(node: Any) -> Any:
    """Without `$schema`, which would bring the stock validator back, or patterns, which may be in any dialect."""
    if isinstance(node, list):
        return [_harmless(each) for each in node]
    if not isinstance(node, dict):
        return node
    dropped = {name for name in ("$schema", "pattern") if isinstance(node.get(name), str)}
    if "patternProperties" in node:
        dropped |= {"patternProperties", "additionalProperties", "unevaluatedProperties"}
    return {name: _harmless(inner) for name, inner in node.items() if name not in dropped}


def _faults(schema: JsonObject, arguments: JsonObject) -> Iterator[Fault]:
    with suppress(Exception):
        for error in errors_in(arguments, validator_for(_harmless(schema), draft_of(schema)), steps=MOST_STEPS):
            yield in_words(error, "The tool does not accept this value.")


def argument_faults(schema: JsonObject, arguments: JsonObject) -> dict[str, list[str]]:
    """By field. What a broken schema leaves unchecked is for the service to judge."""
    # An argument that the tool does not name could make a repeat look new, or shadow a pinned one in another case.
    if schema.get("properties") and not schema.keys() & _WIDENING:
        schema = schema | {"additionalProperties": False}
    return by_field(_faults(schema, arguments), "arguments")


def refuse_faults(schema: JsonObject, arguments: JsonObject) -> None:
    if faults := argument_faults(schema, arguments):
        raise ToolRefused(f"Nothing was sent. {Invalid(faults)}")
