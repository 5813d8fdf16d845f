"""What every reader gives, and the words that they share."""

import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import clip, storable, suggest

FileFormat = Literal["csv", "xlsx", "json", "jsonl"]

DEFAULT_TITLE = "title"
# What a download of rejected rows adds to each, and an upload takes off again.
REJECTED_LINE, REJECTED_REASON, REJECTED_TEXT = "rejected_line", "rejected_reason", "rejected_text"

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}


class Row(NamedTuple):
    """A row of a CSV file or a sheet."""

    line: int
    cells: list[str]
    # The places of the cells that a workbook holds as numbers.
    numbers: Sequence[int] = ()
    fault: str = ""

    @property
    def span(self) -> int:
        """How many cells there are, without the blank ones at the end."""
        span = len(self.cells)
        while span and not self.cells[span - 1].strip():
            span -= 1
        return span

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


class Record(NamedTuple):
    """A row or a JSON object, by column, as the file has it."""

    line: int
    values: JsonObject
    # Why it cannot be a case.
    fault: str = ""
    # Cells beyond the header.
    surplus: Sequence[str] = ()


class BadRow(Exception):
    """Says why one row cannot be a case."""


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def narrow(text: str) -> str:
    """East Asian keyboards type digits and signs in a wide form."""
    return text if text.isascii() else text.translate(_NARROW)


def quoted(text: str, most: int = 60) -> str:
    """Part of a file, fit for a message."""
    return f'"{storable(clip(text.strip(), most))}"'


def too_large(limit: str) -> Invalid:
    return Invalid.field("file", f"A file holds at most {limit}. Split it, and import each part.", code="too_large")


def pick(option: str, typed: str, names: Sequence[str]) -> str:
    """The column or sheet that an option names, in any letter case."""
    for exact in (typed, typed.strip()):
        if exact in names:
            return exact
    matches = [name for name in names if fold(name) == fold(typed)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise Invalid.field(option, f"This could be {' or '.join(map(quoted, matches[:2]))}. Type it exactly.")
    kind = option.rpartition("_")[2]
    raise Invalid.field(option, f"The file has no {kind} {quoted(typed)}. {storable(suggest(typed.strip(), names))}")
