"""A call's arguments with earlier calls added in, so that a limit cannot be dodged by splitting an amount."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from core.jsontext import JsonObject

# The fields that lead to a number, whatever lists lie between, and whether it is negative. Amounts of the other sign
# are kept apart, or they could hide a total.
Place = tuple[tuple[str, ...], bool]
Amount = int | Decimal


def _amount(value: Any, in_text: bool) -> Amount | None:
    if in_text and isinstance(value, str):
        with suppress(ValueError):
            return Decimal(repr(float(value))) if math.isfinite(float(value)) else None
    return value if isinstance(value, int | Decimal) and not isinstance(value, bool) else None


def _mapped(value: Any, change: Callable[[Place, Amount], Any], in_text: bool, path: tuple[str, ...] = ()) -> Any:
    """Each number for which `change` gives something is replaced by that."""
    if isinstance(value, dict):
        return {field: _mapped(inner, change, in_text, (*path, field)) for field, inner in value.items()}
    if isinstance(value, list):
        return [_mapped(inner, change, in_text, path) for inner in value]
    amount = _amount(value, in_text)
    changed = None if amount is None else change((path, amount < 0), amount)
    return value if changed is None else changed


def with_totals(arguments: JsonObject, earlier: Sequence[JsonObject], words: Collection[str]) -> Iterator[JsonObject]:
    """All numbers totalled, then each that the condition names alone: adding up an id too would hide the amount."""
    in_text = "double" in words or "int" in words
    sums: Counter[Place] = Counter()
    _mapped(list(earlier), lambda place, amount: sums.update({place: amount}), in_text)
    named = {path for path, _ in sums if path[-1] in words}
    for only in (None, *sorted(named)):

        def total(place: Place, amount: Amount, only: tuple[str, ...] | None = only) -> Amount | None:
            return amount + sums[place] if only in (None, place[0]) else None

        yield _mapped(arguments, total, in_text)
