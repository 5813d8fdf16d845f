"""Values with {{ CEL }} in their text. Alone in a value, an expression keeps its type."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from agents.expressions.compiling import Expression, ExpressionError, Scope, compiled
from core import jsontext
from core.validation import Path

Render = Callable[[Scope], Any]

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[{}]""")


def _closing(text: str, start: int) -> int:
    """Where the "}}" is, looking past quoted text and maps."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if depth == 0 and text.startswith("}}", token.start()):
            return token.start()
        depth += {"{": 1, "}": -1}.get(token[0], 0)
    raise ExpressionError('A "{{" is never closed. Add "}}", and check the quotes inside it.')


def split(text: str, place: str) -> list[str | Expression]:
    parts: list[str | Expression] = []
    done = 0
    while (start := text.find("{{", done)) >= 0:
        end = _closing(text, start + 2)
        parts += [text[done:start], compiled(text[start + 2 : end], place)]
        done = end + 2
    return [part for part in (*parts, text[done:]) if part != ""]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else jsontext.dumps(value)


def template(value: Any, place: str, *, text: bool = False) -> Render:
    """With `text`, numbers come out as text, for a title or key. Null stays null."""
    if isinstance(value, dict):
        fields = {field: template(inner, place, text=text and field != "data") for field, inner in value.items()}
        return lambda scope: {field: render(scope) for field, render in fields.items()}
    if isinstance(value, list):
        items = [template(inner, place, text=text) for inner in value]
        return lambda scope: [render(scope) for render in items]
    if not isinstance(value, str) or "{{" not in value:
        return lambda scope: value
    parts = split(value, place)
    if len(parts) == 1 and isinstance(only := parts[0], Expression):
        return (
            (lambda scope: None if (result := only.value(scope)) is None else as_text(result)) if text else only.value
        )
    return lambda scope: "".join(part if isinstance(part, str) else as_text(part.value(scope)) for part in parts)


def template_faults(value: Any, place: str, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from template_faults(inner, place, (*path, step))
    elif isinstance(value, str):
        try:
            split(value, place)
        except ExpressionError as error:
            yield path, str(error)
