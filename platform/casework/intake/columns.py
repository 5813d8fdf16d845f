"""A file's columns, and the case that each row makes."""

import unicodedata

from pydantic import ValidationError

from casework.intake.options import ImportOptions
from casework.intake.reading import Row, quoted
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import clip, suggest
from core.validation import UNSTORABLE, faults
from queues.new_cases import NewCase

DEFAULT_TITLE = "title"


class BadRow(Exception):
    """Says why one row cannot be a case."""


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


class Columns:
    def __init__(self, header: Row, options: ImportOptions) -> None:
        self.header = header
        self.width = header.span
        if self.width > limits.IMPORT_COLUMNS:
            raise self._refusal(f"has {self.width:,} columns. Keep at most {limits.IMPORT_COLUMNS:,}.")
        self.places: dict[str, int] = {}
        self.unnamed: list[int] = []
        for place, cell in enumerate(header.cells[: self.width]):
            self._add(place, cell.strip())
        self.key = self._find("key_column", options.key_column) if options.key_column else None
        if options.title_column:
            self.title = self._find("title_column", options.title_column)
        else:
            self.title = next((name for name in self.places if fold(name) == DEFAULT_TITLE), next(iter(self.places)))

    def _refusal(self, fault: str) -> Invalid:
        return Invalid.field("file", f"The header on line {self.header.line:,} {fault}", code="bad_header")

    def _add(self, place: int, name: str) -> None:
        if "\0" in name:
            raise self._refusal('holds a NUL character. Check the encoding, or save the file as "CSV UTF-8".')
        if len(name) > limits.NAME_CHARS:
            raise self._refusal(f"has a name of over {limits.NAME_CHARS} characters in column {place + 1}. Shorten it.")
        if name in self.places:
            raise self._refusal(f"calls columns {self.places[name] + 1} and {place + 1} {quoted(name)}. Rename one.")
        if name:
            self.places[name] = place
        else:
            self.unnamed.append(place)

    def _find(self, option: str, typed: str) -> str:
        if typed.strip() in self.places:
            return typed.strip()
        matches = [name for name in self.places if fold(name) == fold(typed)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise Invalid.field(option, f"This could be {' or '.join(map(quoted, matches[:2]))}. Type it exactly.")
        advice = suggest(typed.strip(), map(fold, self.places))
        raise Invalid.field(option, f"Line {self.header.line:,} has no column {quoted(typed)}. {advice}")

    def require_names_for(self, row: Row) -> None:
        """A column may go without a name only if it is empty."""
        for place in self.unnamed:
            if place >= len(row.cells):
                return
            if cell := row.cells[place].strip():
                fault = f"has no name for column {place + 1}, which holds {quoted(cell)} on line {row.line:,}."
                raise self._refusal(f"{fault} Name the column, or remove it.")

    def case(self, row: Row) -> JsonObject:
        if len(row.cells) > self.width and row.span > self.width:
            raise BadRow(
                f"This row has {row.span:,} cells, but the header names {self.width:,}. "
                "Put quotes around a cell that holds the delimiter, or name the extra columns."
            )
        if row.cells == self.header.cells and self.width > 1:
            raise BadRow("This row repeats the header.")
        cells = row.cells + [""] * (self.width - len(row.cells))
        data = {name: cells[place] for name, place in self.places.items()}
        for role, name in (("title", self.title), ("key", self.key)):
            if name and not data[name].strip():
                raise BadRow(f"This row has no {role}. Fill in its {quoted(name)} cell.")
        if "\0" in "".join(cells):
            column = next(name for name, cell in data.items() if "\0" in cell)
            raise BadRow(f"In {quoted(column)}: {UNSTORABLE}")
        title = clip(" ".join(data[self.title].split()), limits.TITLE_CHARS)
        case = {"title": title, "data": data, "key": data[self.key] if self.key else None}
        try:
            NewCase.model_validate(case)
        except ValidationError as error:
            path, message = next(faults(NewCase, error))
            raise BadRow(f"Its {path[0]} is refused. {message}") from None
        return case
