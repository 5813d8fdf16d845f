"""Finds how a column writes its numbers or dates. Where its cells could be read in two ways, it asks."""

import re
from collections.abc import Callable
from typing import NamedTuple

from casework.intake.dates import read_moment
from casework.intake.numbers import read_number
from casework.intake.rows import narrow, quoted
from core.errors import Invalid


class Notation(NamedTuple):
    option: str
    # The option's two values.
    ways: tuple[str, str]
    read: Callable[[str, str], object]
    # Only such cells can say anything about the way.
    telling: re.Pattern[str]


_NUMBERS = Notation("decimal_mark", ("point", "comma"), read_number, re.compile(r"[^.,]*[.,]"))
_DATES = Notation("date_order", ("day_first", "month_first"), read_moment, re.compile(r"\s*\d\d?[-/.]"))
NOTATIONS = {"number": _NUMBERS, "integer": _NUMBERS, "date": _DATES, "datetime": _DATES}

_DOTTED_DATE = re.compile(r"\s*\d\d?\.")


class Evidence:
    """What one column's cells say."""

    def __init__(self, column: str, notation: Notation) -> None:
        self.column, self.notation = column, notation
        # The first cell that can be read only this way, by way.
        self.only: dict[str, tuple[int, str]] = {}
        # The first that means one thing each way.
        self.either: tuple[int, str] | None = None

    def see(self, line: int, cell: str) -> None:
        if not self.notation.telling.match(cell := narrow(cell)):
            return
        ways = self.notation.ways
        first, second = self.notation.read(cell, ways[0]), self.notation.read(cell, ways[1])
        if (first is None) != (second is None):
            self.only.setdefault(ways[first is None], (line, cell))
        elif first != second and self.either is None:
            self.either = line, cell

    def way(self, chosen: str | None) -> str:
        """A column that leaves no doubt is read its own way, whatever was chosen for the others."""
        if len(self.only) == 1 and not (self.either and chosen):
            return next(iter(self.only))
        if chosen:
            return chosen
        if self.only:
            shown = " and ".join(f"{quoted(cell)} on line {line:,}" for line, cell in sorted(self.only.values()))
            raise self._question(f"has both {shown}. Rows written the other way will be rejected.")
        # Nobody puts the month first between dots.
        if self.either is None or (self.notation is _DATES and _DOTTED_DATE.match(self.either[1])):
            return self.notation.ways[0]
        line, cell = self.either
        meanings = (self.notation.read(cell, way) for way in self.notation.ways)
        shown = " or ".join(f"{each:%-d %B %Y}" if self.notation is _DATES else str(each) for each in meanings)
        raise self._question(f"has {quoted(cell)} on line {line:,}, which could be {shown}.")

    def _question(self, doubt: str) -> Invalid:
        option = self.notation.option
        message = f"The column {quoted(self.column)} {doubt} Choose the {option.replace('_', ' ')}."
        return Invalid.field(option, message, code=f"unclear_{option}")
