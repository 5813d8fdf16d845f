"""A case's data: checking it, changing it, and the text that search sees."""

import string
from collections.abc import Iterable
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator

from core import jsontext, limits
from core.jsontext import JsonObject
from core.text import storable
from core.validation import UNSTORABLE, Path, spell_path

_PUNCTUATION_AS_SPACE = str.maketrans(dict.fromkeys(string.punctuation, " "))


def _locate_fault(value: Any, path: Path) -> None:
    if isinstance(value, str):
        if storable(value) != value:
            raise ValueError(f"In {spell_path(path)}: {UNSTORABLE}")
    elif isinstance(value, dict | list):
        if len(path) > limits.NESTING:
            raise ValueError(f"Nest data at most {limits.NESTING} levels deep.")
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            _locate_fault(step, (*path, step))
            _locate_fault(inner, (*path, step))


def check_data(data: JsonObject) -> JsonObject:
    text = jsontext.encode(data)
    if len(text) > limits.DATA_BYTES:
        raise ValueError(f"A case's data holds at most {limits.DATA_BYTES:,} bytes of JSON; this is {len(text):,}.")
    if b"\\u0000" in text or text.count(b"{") + text.count(b"[") > limits.NESTING:
        _locate_fault(data, ("data",))
    return data


Data = Annotated[JsonObject, AfterValidator(check_data)]


def merge(data: JsonObject, values: JsonObject, unset: Iterable[str]) -> tuple[JsonObject, JsonObject]:
    """The data after a change by top-level key, and each changed field's `before` and `after`, where it had one."""
    merged = data | values
    for field in unset:
        merged.pop(field, None)
    changes = {}
    for field in (*values, *unset):
        sides = {side: source[field] for side, source in (("before", data), ("after", merged)) if field in source}
        # Compared as text, since Python holds true, 1 and 1.0 to be equal.
        if len(sides) == 1 or (sides and jsontext.encode(data[field]) != jsontext.encode(merged[field])):
            changes[field] = sides
    return merged, changes


def undo(data: JsonObject, changes: JsonObject) -> JsonObject:
    before = {field: sides["before"] for field, sides in changes.items() if "before" in sides}
    return merge(data, before, changes.keys() - before.keys())[0]


def _gather(values: Iterable[Any], texts: list[str]) -> list[str]:
    for value in values:
        if isinstance(value, dict | list):
            _gather(value.values() if isinstance(value, dict) else value, texts)
        elif value is not None and not isinstance(value, bool):
            texts.append(str(value))
    return texts


def as_words(text: str) -> str:
    """PostgreSQL would keep PO-555, an address or a path whole, so that searching for a part finds nothing."""
    return text.translate(_PUNCTUATION_AS_SPACE)


def queue_word(queue_id: UUID) -> str:
    """Indexed with every case, so that a search never pays for a word that is common in another queue."""
    return f"q{queue_id.hex}"


def search_text(queue_id: UUID, title: str, key: str | None, data: JsonObject) -> str:
    return f"{queue_word(queue_id)} " + as_words(" ".join(_gather((title, key, data), []))[: limits.SEARCHED_CHARS])
