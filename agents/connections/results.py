"""What a service said, made safe to store and to show."""

import re
from decimal import Decimal
from typing import Any

from agents.connections.secrets import HIDDEN
from core import jsontext, limits
from core.jsontext import JsonObject
from core.text import clip, storable

BEGINNING_CHARS = 10_000
NOT_KEPT = (
    "The call succeeded, but only the beginning of its answer was kept. An answer may have "
    f"{limits.RESULT_BYTES // limits.MEGABYTE} MB and {limits.NESTING} levels."
)


def nests_within(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(nests_within(each, levels - 1) for each in inner)


def read_json(text: str) -> Any:
    return jsontext.read_untrusted(storable(text).encode() if "\0" in text else text.encode(), substitute=True)


def json_or_text(text: str) -> Any:
    try:
        return read_json(text)
    except ValueError:
        return text


class Scrubber:
    def __init__(self, secrets: re.Pattern[str]) -> None:
        self._secrets = secrets

    def text(self, text: str) -> str:
        return storable(self._secrets.sub(HIDDEN, text))

    def value(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case dict():
                return {self.text(name): self.value(inner) for name, inner in value.items()}
            case list():
                return [self.value(inner) for inner in value]
            case int() | Decimal() if self._secrets.fullmatch(str(value)):
                return HIDDEN
        return value

    def beginning(self, text: str) -> JsonObject:
        """Stands in for an answer that is too large. Redacted before it is cut, so that no half secret is left."""
        return {"truncated": True, "note": NOT_KEPT, "beginning": clip(self.text(text), BEGINNING_CHARS)}

    def result(self, value: Any) -> Any:
        encoded = jsontext.encode(value)
        if len(encoded) > limits.RESULT_BYTES or not nests_within(value, limits.NESTING):
            return self.beginning(value if isinstance(value, str) else encoded.decode())
        return self.value(value)
