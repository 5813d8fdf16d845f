"""The sorts of control that the editor's form is made of. They nest as an agent's set-up does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from core.jsontext import JsonObject

# As a value of `only`: whatever is chosen, so long as something is.
ANY = "*"


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    group: str = ""
    help: str = ""


@dataclass(frozen=True)
class Control:
    label: str = ""
    help: str = ""
    # A sibling's name, then those of its values for which this control applies.
    only: tuple[str, ...] = ()
    look: str = ""
    # False for one that stands for its parent's value, and so for its parent's faults.
    own_path: bool = True


@dataclass(frozen=True)
class Text(Control):
    placeholder: str = ""
    lines: int = 1
    keep_blank: bool = False
    whole_number: bool = False


@dataclass(frozen=True)
class Flag(Control):
    pass


@dataclass(frozen=True)
class Choice(Control):
    """`options` are fixed, or the name of a list that the workspace supplies."""

    options: str | tuple[Option, ...] = ()
    blank: str = ""


@dataclass(frozen=True)
class Ticks(Choice):
    """Any number of the options. `blank` is said when there are none to tick."""


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Group(Control):
    """Named controls. `show` and `read` translate where the form's shape is not the stored one."""

    fields: Callable[[], Mapping[str, Control]] = dict
    show: Callable[[Any], JsonObject | None] = _same
    read: Callable[[JsonObject], Any] = _same
    keep_blank: bool = False


@dataclass(frozen=True)
class Rows(Control):
    """A list that rows are added to, moved in and removed from. With `named`, an object with a field in each row."""

    noun: str = ""
    row: Control = Control()
    named: bool = False
