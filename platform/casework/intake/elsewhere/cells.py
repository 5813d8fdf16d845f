"""A row of another product's file, by what its columns mean there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from casework.exporting.cells import spell
from casework.intake.dates import read_moment, spell_time
from casework.intake.rows import BadRow, fold, quoted
from core import limits
from core.jsontext import JsonObject
from core.text import clip, storable
from core.validation import parse_time

Meaning = TypeVar("Meaning")

# One of the forms that UiPath takes.
_SPACED_DATE = re.compile(r"^(\d{4}) (\d\d?) (\d\d?)\b")
NOTED_CHARS = 300


def word(text: str) -> str:
    """So that "In Progress" is in_progress."""
    return re.sub(r"[ -]", "_", fold(text))


@dataclass
class Cells:
    values: JsonObject
    # The file's name for each of the product's columns that it has.
    headers: dict[str, str]
    # The date order of each column of times.
    date_orders: dict[str, str]
    time_zone: str

    def text(self, column: str) -> str:
        return spell(self.values.get(self.headers.get(column, ""))).strip()

    def others(self) -> JsonObject:
        return {header: cell for header, cell in self.values.items() if header not in self.headers.values()}

    def noted(self, *columns: str) -> dict[str, str]:
        return {name: storable(clip(text, NOTED_CHARS)) for name in columns if (text := self.text(name))}

    def fault(self, column: str, what: str) -> BadRow:
        return BadRow(f"In {quoted(self.headers.get(column, column))}: {quoted(self.text(column))} {what}")

    def choice(self, column: str, meanings: Mapping[str, Meaning]) -> Meaning:
        if (written := word(self.text(column))) not in meanings:
            raise self.fault(column, f"is none of: {', '.join(filter(None, meanings))}.")
        return meanings[written]

    def time(self, column: str) -> datetime | None:
        if not (text := self.text(column)):
            return None
        if (moment := read_moment(_SPACED_DATE.sub(r"\1-\2-\3", text), self.date_orders.get(column, ""))) is None:
            raise self.fault(column, "is not a time, such as 2030-01-31 09:00.")
        try:
            return parse_time(spell_time(moment, text, self.time_zone))
        except BadRow as fault:
            raise self.fault(column, str(fault)) from None
        except (ValueError, OverflowError):
            raise self.fault(column, "is not between the years 1900 and 9000.") from None


def as_title(text: str) -> str:
    return clip(" ".join(text.split()), limits.TITLE_CHARS)
