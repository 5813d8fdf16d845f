"""Finding one's way in a JSON Schema."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from core.jsontext import JsonObject
from core.validation import Path

# Keywords whose schemas apply to the same value as their parent, and those that apply to its parts or to nothing.
IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
_ELSEWHERE = (
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "$defs", "definitions"),
)
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
NOTES = frozenset({"title", "description", "default", "examples", "$comment", "deprecated", "readOnly", "writeOnly"})


def children(node: JsonObject, keywords: tuple[str, ...] = IN_PLACE + _ELSEWHERE) -> Iterator[tuple[Path, JsonObject]]:
    for keyword in keywords:
        held = node.get(keyword)
        if isinstance(held, list) or (keyword in _BY_NAME and isinstance(held, dict)):
            entries = enumerate(held) if isinstance(held, list) else held.items()
            yield from (((keyword, step), inner) for step, inner in entries if isinstance(inner, dict))
        elif isinstance(held, dict):
            yield (keyword,), held


def subschemas(node: JsonObject, path: Path = ()) -> Iterator[tuple[Path, JsonObject]]:
    yield path, node
    for steps, inner in children(node):
        yield from subschemas(inner, path + steps)


def target_of(root: JsonObject, reference: str) -> Any:
    """What a reference such as #/$defs/address leads to, or None."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    node: Any = root
    for step in unquote(reference).split("/")[1:]:
        entries = {str(place): each for place, each in enumerate(node)} if isinstance(node, list) else node
        node = entries.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(entries, dict) else None
    return node
