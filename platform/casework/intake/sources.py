"""Tells a file's format by its content, and reads it as records."""

import itertools
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO

from casework.intake.csv_rows import read_lines
from casework.intake.decoding import decode
from casework.intake.delimiters import find_layout
from casework.intake.headers import expected_names, find_header, sample
from casework.intake.json_records import USUAL_LISTS, Document, line_records
from casework.intake.options import ImportOptions
from casework.intake.rows import FileFormat, Record, Row, pick, quoted, too_large
from casework.intake.tables import Table
from casework.intake.xlsx_rows import Workbook
from core import limits
from core.errors import Invalid
from core.text import storable

_OTHER_FORMATS = {
    "an Excel workbook in the old XLS format, or one with a password": re.compile(rb"\xd0\xcf\x11\xe0"),
    "a compressed file": re.compile(rb"\x1f\x8b"),
    "a PDF": re.compile(rb"%PDF-"),
    "an image": re.compile(rb"\x89PNG|\xff\xd8\xff"),
    "XML or a web page": re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)", re.IGNORECASE),
}
_JSON = re.compile(r'\s*(?:\[\s*[\[\]{"]|\{\s*["}])')
_REMARKS = re.compile(r"read ?me|notes?|info|about|instructions|hinweise?|anleitung", re.IGNORECASE)
_PREAMBLE = re.compile(r"(?:(?:```|//|/\*|#)[^\n]*\n\s*)++")


def check_file(file: IO[bytes]) -> None:
    """What can be refused at a glance."""
    if file.seek(0, 2) > limits.IMPORT_BYTES:
        raise too_large(f"{limits.IMPORT_BYTES // limits.MEGABYTE} MB")
    file.seek(0)
    start = file.read(1000)
    file.seek(0)
    for name, pattern in _OTHER_FORMATS.items():
        if pattern.match(start):
            message = f'This is {name}. Save the table as XLSX with no password, or as "CSV UTF-8".'
            raise Invalid.field("file", message, code="unsupported_format")


def _is_table(sheet: str, widths: list[int]) -> bool:
    return len(widths) > 1 and not (max(widths) == 1 and _REMARKS.fullmatch(sheet))


@dataclass
class Source:
    """Notes what it finds as it reads, so that a preview can show how far it came before a question."""

    file: IO[bytes]
    name: str
    options: ImportOptions
    # What the queue's schema calls its fields.
    field_names: list[str]
    format: FileFormat | None = None
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    columns: list[str] = field(default_factory=list)

    def records(self) -> Iterator[Record]:
        check_file(self.file)
        with ExitStack() as scratch:
            if self.file.read(4) == b"PK\x03\x04":
                self.format = "xlsx"
                yield from self._workbook(Workbook(self.file, scratch.enter_context(TemporaryFile())))
                return
            text = scratch.enter_context(TemporaryFile("w+", encoding="utf-8", newline=""))
            self.encoding = decode(self.file, self.options.encoding, text)
            self.format = self._text_format(text)
            yield from {"csv": self._csv, "json": self._json, "jsonl": line_records}[self.format](text)

    def _text_format(self, text: IO[str]) -> FileFormat:
        text.seek(0)
        start, name = text.read(10_000).lstrip(), self.name.lower()
        if (preamble := _PREAMBLE.match(start)) and _JSON.match(start, preamble.end()):
            message = f"This is JSON under {quoted(start.splitlines()[0])}. Remove any comments and code fences."
            raise Invalid.field("file", message, code="malformed_json")
        if not _JSON.match(start) and not (name.endswith((".json", ".jsonl", ".ndjson")) and start[:1] in "[{"):
            return "csv"
        if start[:1] == "[":
            return "json"
        lines = [line.strip() for line in itertools.islice((each for each in read_lines(text) if each.strip()), 2)]
        if len(lines) < 2:
            return "jsonl" if name.endswith((".jsonl", ".ndjson")) else "json"
        return "jsonl" if lines[1][0] == "{" and lines[0][-1] != "[" else "json"

    def _csv(self, text: IO[str]) -> Iterator[Record]:
        layout = find_layout(text, self.options, expected_names(self.options, self.field_names))
        self.delimiter = layout.delimiter
        return self._table(layout.header, layout.rows(text))

    def _workbook(self, book: Workbook) -> Iterator[Record]:
        filled = {name: [row.span for row in sample(book.rows(name))] for name in book.sheets}
        self.sheets = [name for name, rows in filled.items() if rows]
        if not self.sheets:
            raise Invalid.field("file", "The workbook is empty, or its sheets are hidden.")
        tables = [name for name, rows in filled.items() if _is_table(name, rows)] or self.sheets
        self.sheet = sheet = self._choose_sheet(tables if len(tables) == 1 else [], "sheet")
        first = self.options.header_line
        rows = list(sample(row for row in book.rows(sheet) if row.line >= (first or 1)))
        header = find_header(rows, first, expected_names(self.options, self.field_names))
        return self._table(header, (row for row in book.rows(sheet) if row.line > header.line))

    def _json(self, text: IO[str]) -> Iterator[Record]:
        members = Document(text).outline()
        self.sheets = [name for name, is_list in members.items() if is_list and name == storable(name)]
        if self.sheets:
            evident = len(members) == 1 or (len(self.sheets) == 1 and self.sheets[0] in USUAL_LISTS)
            self.sheet = self._choose_sheet(self.sheets if evident else [], "list")
        return Document(text).records(self.sheet)

    def _choose_sheet(self, evident: list[str], noun: str) -> str:
        if self.options.sheet:
            return pick("sheet", self.options.sheet, self.sheets)
        if evident:
            return evident[0]
        message = f"Which {noun} holds the cases? Choose from {', '.join(map(quoted, self.sheets[:20]))}."
        if noun == "list":
            message += " If the whole file is one case, put [ and ] around it."
        raise Invalid.field("sheet", message, code="unclear_sheet")

    def _table(self, header: Row, rows: Iterator[Row]) -> Iterator[Record]:
        self.header_line = header.line
        table = Table(header, is_csv=self.format == "csv", keep_footers=self.options.footers == "keep")
        self.columns = list(table.places)
        return table.records(rows)
