"""A stored set-up as labelled facts, in the form's own words."""

from collections.abc import Iterator
from typing import Any

from casework.console.editor.agent_controls import AGENT
from casework.console.editor.controls import Choice, Flag, Group, Rows, Ticks
from casework.console.editor.nodes import Node
from core.jsontext import JsonObject

Facts = Iterator[tuple[str, str]]


def set_up(spec: JsonObject) -> dict[str, Node]:
    return Node(AGENT, "agent", spec).children


def _within(outer: str, inner: str) -> str:
    return " › ".join(filter(None, (outer, inner)))


def _data(label: str, value: Any) -> Facts:
    """Text is quoted, so that a change from 5 to "5" shows."""
    if isinstance(value, dict | list) and value:
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _data(f"{label} › {name}", inner)
    elif isinstance(value, dict | list):
        yield label, "No fields" if isinstance(value, dict) else "An empty list"
    elif value is None or isinstance(value, bool):
        yield label, {None: "None", True: "Yes", False: "No"}[value]
    else:
        yield label, f"“{value}”" if isinstance(value, str) else str(value)


def facts(node: Node, within: str = "", *, labelled: bool = True) -> Facts:
    control = node.control
    label = _within(within, control.label if labelled else "")
    if node.stored is None:
        return
    match control:
        case Group():
            for child in node.children.values():
                yield from facts(child, label)
        case Rows(named=True):
            yield from _data(label, node.stored)
        case Rows():
            for number, row in enumerate(node.children.values(), 1):
                yield from facts(row, _within(label, str(number)))
        case Ticks():
            yield label, ", ".join(node.stored)
        case Flag():
            yield label, "Yes"
        case Choice(options=tuple(options)):
            yield label, next((option.label for option in options if option.value == node.stored), node.stored)
        case _:
            yield label, str(node.stored)
