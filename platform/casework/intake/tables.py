"""The rows under a header, as records."""

from collections.abc import Iterable, Iterator

from casework.exporting.case_table import TYPES_COLUMN
from casework.exporting.cells import unguard
from casework.intake.footers import Footers
from casework.intake.rows import REJECTED_LINE, REJECTED_REASON, Record, Row, quoted
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject, Number


class Table:
    def __init__(self, header: Row, *, is_csv: bool, keep_footers: bool) -> None:
        self.header = header
        self.width = header.span
        names = [cell.strip() for cell in header.cells[: self.width]]
        # Only in a CSV file of our own is an apostrophe known to be a guard.
        self.guarded = is_csv and (TYPES_COLUMN in names or REJECTED_LINE in names)
        self.places: dict[str, int] = {}
        self.unnamed: list[int] = []
        for place, name in enumerate(names):
            if name not in (REJECTED_LINE, REJECTED_REASON):
                self._add(place, unguard(name) if self.guarded else name)
        if not self.places:
            raise self._refusal("names no columns.")
        if self.width > limits.IMPORT_COLUMNS:
            raise self._refusal(f"has {self.width:,} columns. Keep at most {limits.IMPORT_COLUMNS:,}.")
        footers = Footers(len(self.places), from_the_top=REJECTED_LINE not in names)
        self.footers = None if keep_footers or TYPES_COLUMN in names else footers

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

    def records(self, rows: Iterable[Row]) -> Iterator[Record]:
        for row in rows:
            if span := row.span:
                yield self._record(row, span)
            elif row.fault:
                yield Record(row.line, {}, row.fault)
            elif self.footers:
                self.footers.after_gap = True

    def _record(self, row: Row, span: int) -> Record:
        cells = row.cells + [""] * (self.width - len(row.cells))
        if self.guarded:
            cells = list(map(unguard, cells))
        values: JsonObject = {name: cells[place] for name, place in self.places.items()}
        fault = row.fault or self._fault(span, list(values.values()))
        if not fault:
            self._require_names_for(row.line, cells)
        if row.numbers:
            values |= {name: Number(cells[place]) for name, place in self.places.items() if place in row.numbers}
        return Record(row.line, values, fault, cells[self.width : span])

    def _fault(self, span: int, cells: list[str]) -> str:
        if span > self.width:
            return (
                f"This row has {span:,} cells, but the header names {self.width:,}. "
                "Put quotes around a cell that holds the delimiter, or name the extra columns."
            )
        if len(cells) > 1 and all(cell.strip() == name for cell, name in zip(cells, self.places, strict=True)):
            return "This row repeats the header."
        return self.footers.fault(cells) if self.footers else ""

    def _require_names_for(self, line: int, cells: list[str]) -> None:
        """A column may go without a name only if it is empty."""
        for place in self.unnamed:
            if cell := cells[place].strip():
                fault = f"has no name for column {place + 1}, which holds {quoted(cell)} on line {line:,}."
                raise self._refusal(f"{fault} Name the column, or remove it.")
