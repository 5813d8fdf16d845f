"""Between JSON and CEL, which computes in binary floats and 64-bit integers, and keeps no order of fields."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import msgspec

from core import jsontext
from core.jsontext import Number
from core.text import clip, storable

_LONG_DIGITS = re.compile(r"\d{19}")
_decode_with_floats = msgspec.json.Decoder(float_hook=float).decode


def _within_64_bits(value: Any) -> Any:
    """One longer integer would make CEL refuse the whole data. As text it still compares exactly."""
    if isinstance(value, dict):
        return {field: _within_64_bits(inner) for field, inner in value.items()}
    if isinstance(value, list):
        return [_within_64_bits(inner) for inner in value]
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**64 else value


class Document:
    """A JSON variable, both as CEL sees it and exactly."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.floats = _decode_with_floats(text)
        if _LONG_DIGITS.search(text):
            self.floats = _within_64_bits(self.floats)

    @cached_property
    def exact(self) -> Any:
        return jsontext.loads(self.text)

    @cached_property
    def originals(self) -> dict[bytes, list[tuple[str, Any]]]:
        """The parts that CEL blurs, by how it sees them, each with the name of the field that holds it."""
        found = defaultdict(list)

        def visit(field: str, exact: Any, seen: Any) -> None:
            if isinstance(exact, dict | list) or type(exact) is not type(seen):
                found[jsontext.encode_sorted(seen)].append((field, exact))
            if isinstance(exact, dict):
                for name in exact:
                    visit(name, exact[name], seen[name])
            elif isinstance(exact, list):
                for pair in zip(exact, seen, strict=True):
                    visit(field, *pair)

        visit("", self.exact, self.floats)
        return dict(found)


def _original(value: Any, documents: Iterable[Document], words: Collection[str]) -> Any:
    """The part of a document that `value` is a copy of, or None. Fields that the expression names come first."""
    try:
        seen = jsontext.encode_sorted(value)
    except TypeError:
        return None
    found = [each for document in documents for each in document.originals.get(seen, ())]
    candidates = [exact for field, exact in found if field in words] or [exact for _, exact in found]
    if any(exact != candidates[0] for exact in candidates):
        raise ValueError("Two numbers differ only past 15 digits, so it cannot tell them apart. Name the field alone.")
    return candidates[0] if candidates else None


def to_json(value: Any, documents: Collection[Document], words: Collection[str]) -> Any:
    """A result of CEL as JSON. What it only passed through gets its digits and order back."""
    blurred = isinstance(value, float | list | dict) or (isinstance(value, str) and _LONG_DIGITS.search(value))
    wanted_as_text = isinstance(value, str) and "string" in words
    if blurred and not wanted_as_text and (original := _original(value, documents, words)) is not None:
        return original
    match value:
        case None | bool() | int():
            return value
        case str():
            return storable(value)
        case float() if math.isfinite(value):
            # 15 digits are all that a float is sure of: 0.1 + 0.2 is 0.3.
            return Number(repr(float(f"{value:.15g}")))
        case datetime():
            return value.isoformat().replace("+00:00", "Z")
        case timedelta():
            return f"{round(value.total_seconds())}s"
        case list():
            return [to_json(inner, documents, words) for inner in value]
        case dict():
            return {storable(str(field)): to_json(inner, documents, words) for field, inner in value.items()}
    raise ValueError(f"The result, {clip(str(value), 50)}, cannot be stored in a case.")
