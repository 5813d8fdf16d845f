"""Checking a case's data against its queue's schema."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from jsonschema import FormatChecker

from core import jsontext
from core.jsontext import JsonObject
from core.schema_faults import Fault, by_field, in_words
from core.schema_validators import TooCostly, draft_of, errors_in, validator_for
from queues.schemas.formats import FORMATS
from queues.schemas.shortcut import surely_fits

# The work allowed grows with the data, so that a thousand small cases cannot each take as long as a large one.
STEPS = 2_000
STEPS_PER_BYTE = 2
WHOLE = "data"
TOO_COSTLY = "Checking this against the queue's schema takes too long. Simplify the schema, or send less data."

_formats = FormatChecker(())
for _name, _fits in FORMATS.items():
    _formats.checks(_name)(_fits)


def _sign(error: Any) -> tuple[object, ...]:
    """Equal for the same rule broken in the same place, by the same plain value."""
    value = None if isinstance(error.instance, dict | list) else jsontext.encode(error.instance)
    return tuple(error.absolute_path), tuple(error.absolute_schema_path), value


class Checker:
    """For a schema that `queues.schemas.vetting` has passed."""

    def __init__(self, schema: JsonObject) -> None:
        self.draft = draft_of(schema)
        self.schema = {keyword: value for keyword, value in schema.items() if keyword not in ("$schema", "$id")}
        self.surely_fits = surely_fits(self.schema)

    @cached_property
    def _validator(self) -> Any:
        return validator_for(self.schema, self.draft, format_checker=_formats)

    def _errors(self, data: JsonObject) -> Iterator[Any]:
        # Read back as it will be stored, so that a float is judged by its digits.
        text = jsontext.encode(data)
        return errors_in(jsontext.loads(text), self._validator, steps=STEPS + STEPS_PER_BYTE * len(text))

    def _new_faults(self, data: JsonObject, before: JsonObject | None) -> Iterator[Fault]:
        try:
            old = set() if before is None else set(map(_sign, self._errors(before)))
        except TooCostly:
            return
        try:
            for error in self._errors(data):
                if not old or _sign(error) not in old:
                    yield in_words(error, "The queue's schema does not allow this.")
        except TooCostly:
            yield (), TOO_COSTLY

    def faults(self, data: JsonObject, before: JsonObject | None = None) -> dict[str, list[str]]:
        return {} if self.surely_fits(data) else by_field(self._new_faults(data, before), WHOLE)


@lru_cache(maxsize=256)
def checker_for(schema_text: str) -> Checker:
    return Checker(jsontext.loads(schema_text))


def data_faults(schema: JsonObject | None, data: JsonObject, before: JsonObject | None = None) -> dict[str, list[str]]:
    """By field, such as "amount" or "lines[0].sku", and under "data" for the whole.

    What was already wrong `before` is left out, so that a change of schema strands no old case.
    """
    return checker_for(jsontext.dumps(schema)).faults(data, before) if schema else {}
