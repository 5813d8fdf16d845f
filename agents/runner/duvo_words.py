"""Duvo's names for the tools' arguments. All are understood, but a tool shows one only if the procedure uses it."""

import re
from contextlib import suppress

from core import jsontext
from core.jsontext import JsonObject

CLAIM_CASE = "claim_case"
OUR_NAMES = {"postpone_to": "until", "title_search": "search"}


def mentions(procedure: str, word: str) -> bool:
    return bool(re.search(rf"\b{word}\b", procedure, re.IGNORECASE))


def as_the_procedure_says(schema: JsonObject, procedure: str) -> JsonObject:
    theirs = {ours: name for name, ours in OUR_NAMES.items() if mentions(procedure, name)}
    renamed = {"properties": {theirs.get(name, name): each for name, each in schema["properties"].items()}}
    required = [theirs.get(name, name) for name in schema.get("required", ())]
    return schema | renamed | ({"required": required} if required else {})


def in_our_words(arguments: JsonObject) -> JsonObject:
    """An argument that is given under both names keeps both, and so is refused."""
    ours = {
        OUR_NAMES[name] if name in OUR_NAMES and OUR_NAMES[name] not in arguments else name: value
        for name, value in _with_data_read(arguments).items()
    }
    if ours.get("status") == "claimed":
        ours["status"] = "in_progress"
    if isinstance(cases := ours.get("cases"), list):
        ours["cases"] = [_with_data_read(case) if isinstance(case, dict) else case for case in cases]
    return ours


def _with_data_read(fields: JsonObject) -> JsonObject:
    """In Duvo a case's data is text, which often holds JSON."""
    if isinstance(text := fields.get("data"), str):
        with suppress(ValueError):
            return fields | {"data": jsontext.read_untrusted(text.encode(), substitute=True, unique_names=True)}
    return fields
