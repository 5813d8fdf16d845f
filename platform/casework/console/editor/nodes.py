"""Controls with what they hold: a stored value, or what was typed over it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from django.http import QueryDict

from casework.console.editor.controls import ANY, Control, Flag, Group, Rows, Text, Ticks
from core import limits
from core.errors import Problem
from core.validation import Path, spell_path

# Two steps for each level of data, and some for the set-up around it.
DEEPEST = 2 * limits.NESTING + 12


def _as_typed(value: object) -> str:
    """A browser cannot tell one sort of line break from another."""
    return "" if value is None else re.sub(r"\r\n?", "\n", str(value))


class Node:
    def __init__(self, control: Control, name: str, stored: Any, posted: QueryDict | None = None) -> None:
        if name.count(".") > DEEPEST:
            raise Problem(f"Nest data at most {limits.NESTING} levels deep.")
        self.control, self.name, self.stored = control, name, stored
        self.errors: list[str] = []
        self.children: dict[str, Node] = {}
        self.typed: Any = None
        self.applies = True
        self.applies_for = control.only[1:]
        self.path: str | None = None
        match control:
            case Group():
                self._fill_group(control, posted)
            case Rows():
                items = [{"name": k, "value": v} for k, v in (stored or {}).items()] if control.named else stored or []
                # A stored row is known by its place, so it is found again after others are moved or removed.
                known = {str(place): item for place, item in enumerate(items)}
                for key in known if posted is None else dict.fromkeys(posted.getlist(name)):
                    self.children[key] = Node(control.row, f"{name}.{key}", known.get(key), posted)
            case Ticks():
                self.typed = list(stored or ()) if posted is None else posted.getlist(name)
            case Flag():
                self.typed = bool(stored) if posted is None else name in posted
            case _:
                self.typed = _as_typed(stored if posted is None else posted.get(name))

    def _fill_group(self, group: Group, posted: QueryDict | None) -> None:
        shown = group.show(self.stored) or {}
        for field, control in group.fields().items():
            child = self.children[field] = Node(control, f"{self.name}.{field}", shown.get(field), posted)
            if control.only:
                chooser = self.children[control.only[0]]
                # What a process file put where the form would not offer it is shown, so that it is kept.
                if child.stored is not None and chooser.stored is not None:
                    child.applies_for += (chooser.stored,)
                child.applies = chooser.typed in child.applies_for or (ANY in child.applies_for and bool(chooser.typed))

    def read(self, path: Path = ()) -> Any:
        """The value to store, or None to leave it out. What cannot be read goes into `errors`."""
        self.path = spell_path(path)
        match control := self.control:
            case Group():
                return self._read_group(control, path)
            case Rows(named=True):
                return self._read_named_rows(path) or None
            case Rows():
                rows = [row.read((*path, place)) for place, row in enumerate(self.children.values())]
                return rows or None
            case Ticks() | Flag():
                return self.typed or None
        if self.stored is not None and self.typed == _as_typed(self.stored):
            return self.stored
        if isinstance(control, Text) and control.whole_number:
            with suppress(ValueError):
                return int(self.typed)
        return self.typed if self.typed or (isinstance(control, Text) and control.keep_blank) else None

    def _read_group(self, group: Group, path: Path) -> Any:
        fields = {}
        for field, child in self.children.items():
            if child.applies and (value := child.read((*path, field) if child.control.own_path else path)) is not None:
                fields[field] = value
        if not fields and not group.keep_blank and self.stored != {}:
            return None
        try:
            return group.read(fields)
        except ValueError as error:
            self.errors.append(str(error))
            return None

    def _read_named_rows(self, path: Path) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for row in self.children.values():
            box = row.children["name"]
            value, name = row.read((*path, box.typed)), box.read((*path, box.typed, "name"))
            if name is None:
                box.errors.append("Name this field, or remove it.")
            elif name in fields:
                box.errors.append("Another field has this name.")
            else:
                fields[name] = value
        return fields

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    @property
    def faults(self) -> int:
        return sum(len(node.errors) for node in self.walk())

    def place(self, errors: Mapping[str, list[str]]) -> None:
        """Put each fault beside the nearest control to its path. Controls learn their paths in `read`."""
        nodes = {node.path: node for node in self.walk()}
        for path, messages in errors.items():
            ends = [len(path), *reversed([step.start() for step in re.finditer(r"[.\[]", path)])]
            nearest = next((nodes[path[:end]] for end in ends if path[:end] in nodes), self)
            nearest.errors += [message for message in messages if message not in nearest.errors]
