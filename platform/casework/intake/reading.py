"""Bytes to text, and text to CSV rows that know their line."""

import csv
import itertools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from core import limits
from core.errors import Invalid
from core.text import clip, storable

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "windows-1252": "Western European (Windows)",
    "windows-1250": "Central European (Windows)",
    "windows-1251": "Cyrillic (Windows)",
    "windows-1253": "Greek (Windows)",
    "windows-1254": "Turkish (Windows)",
    "windows-1255": "Hebrew (Windows)",
    "windows-1256": "Arabic (Windows)",
    "windows-1257": "Baltic (Windows)",
    "windows-1258": "Vietnamese (Windows)",
    "cp874": "Thai (Windows)",
    "cp932": "Japanese (Windows)",
    "shift_jis": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows)",
    "gb18030": "Simplified Chinese (GBK, GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "iso-8859-1": "Western European (ISO Latin-1)",
    "iso-8859-15": "Western European (ISO Latin-9)",
    "iso-8859-2": "Central European (ISO Latin-2)",
    "mac-roman": "Western European (Macintosh)",
    "cp850": "Western European (MS-DOS)",
    "cp437": "United States (MS-DOS)",
    "utf-16": "Unicode (UTF-16)",
}

_OTHER_FORMATS = {
    "an Excel workbook or a ZIP archive": re.compile(rb"PK\x03\x04"),
    "an Excel workbook": re.compile(rb"\xd0\xcf\x11\xe0"),
    "a compressed file": re.compile(rb"\x1f\x8b"),
    "a PDF": re.compile(rb"%PDF-"),
    "an image": re.compile(rb"\x89PNG|\xff\xd8\xff"),
    "JSON": re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"'),
    "XML or a web page": re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)", re.IGNORECASE),
}
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")

# The module's own limit would refuse a whole file for one cell of 128 KB.
csv.field_size_limit(max(csv.field_size_limit(), limits.IMPORT_ROW_CHARS))


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def span(self) -> int:
        """How many cells there are, without the blank ones at the end."""
        span = len(self.cells)
        while span and not self.cells[span - 1].strip():
            span -= 1
        return span


def too_large(limit: str) -> Invalid:
    return Invalid.field("file", f"A file holds at most {limit}. Split it, and import each part.", code="too_large")


def decode(content: bytes, encoding: str | None) -> str:
    if len(content) > limits.IMPORT_BYTES:
        raise too_large(f"{limits.IMPORT_BYTES // limits.MEGABYTE} MB")
    for name, start in _OTHER_FORMATS.items():
        if start.match(content[:1000]):
            message = f'This is {name}, not a CSV file. In a spreadsheet, save the table as "CSV UTF-8".'
            raise Invalid.field("file", message, code="not_csv")
    try:
        text = content.decode(encoding or json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise _ask_for_encoding(error, encoding) from None
    if _line_breaks(text) > limits.IMPORT_LINES:
        raise too_large(f"{limits.IMPORT_LINES:,} lines, blank ones included")
    # A byte-order mark, and the end-of-file mark of MS-DOS.
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def _line_breaks(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _ask_for_encoding(error: UnicodeDecodeError, chosen: str | None) -> Invalid:
    before, after = error.object[: error.start], error.object[error.start :]
    line = _line_breaks(before.decode(chosen or error.encoding, "replace")) + 1
    excerpt = re.split(rb"[\r\n]", before[-60:])[-1] + re.split(rb"[\r\n]", after[:60])[0]
    message = (
        f"Which encoding is this file in? Line {line:,} is not {chosen or error.encoding}. "
        f"As windows-1252 it reads {quoted(excerpt.decode('windows-1252', 'replace'), 120)}. "
        'If that is right, choose windows-1252; if not, choose another encoding, or save the file as "CSV UTF-8".'
    )
    return Invalid.field("encoding", message, code="unknown_encoding")


def quoted(text: str, most: int = 60) -> str:
    """Part of a file, fit for a message."""
    return f'"{storable(clip(text.strip(), most))}"'


def read_rows(text: str, delimiter: str, first_line: int, *, spaced: bool = False) -> Iterator[Row]:
    """Every row from `first_line` on, blank ones too. With `spaced`, spaces after a delimiter belong to it."""
    line, row_chars = first_line, 0

    def lines() -> Iterator[str]:
        nonlocal row_chars
        for match in itertools.islice(_LINE.finditer(text), first_line - 1, None):
            row_chars += match.end() - match.start()
            if row_chars > limits.IMPORT_ROW_CHARS:
                message = f"The row on line {line:,} runs on for over {limits.IMPORT_ROW_CHARS:,} characters."
                raise Invalid.field("file", f"{message} Close its open quote, or remove the row.", code="malformed_csv")
            yield match[0]

    # Unless it is strict, the reader lets an unclosed quote swallow the rows after it.
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    try:
        for cells in reader:
            if len(cells) > limits.IMPORT_ROW_CELLS:
                message = f"Line {line:,} has {len(cells):,} cells. Keep at most {limits.IMPORT_COLUMNS:,} columns."
                raise Invalid.field("file", message, code="too_large")
            yield Row(line, cells)
            line, row_chars = first_line + reader.line_num, 0
    except csv.Error:
        message = (
            f"The row on line {line:,} has a quote that is not closed at the end of its cell. "
            'Put quotes around the whole cell, and write each quote inside it twice ("").'
        )
        raise Invalid.field("file", message, code="malformed_csv") from None
