"""Text to lines, and to CSV rows that know their line."""

import csv
import itertools
from collections.abc import Iterator
from typing import IO

from casework.intake.rows import Row, too_large
from core import limits
from core.errors import Invalid

# The module's own limit would refuse a whole file for one cell of 128 KB.
csv.field_size_limit(max(csv.field_size_limit(), limits.IMPORT_ROW_CHARS))


def read_lines(text: IO[str]) -> Iterator[str]:
    """From the top. A line that is too long is cut just past the limit, for the caller to refuse."""
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(limits.IMPORT_ROW_CHARS + 1), ""), 1):
        if number > limits.IMPORT_LINES:
            raise too_large(f"{limits.IMPORT_LINES:,} lines, blank ones included")
        yield line


def read_rows(text: IO[str], delimiter: str, first_line: int, *, spaced: bool = False) -> Iterator[Row]:
    """Every row from `first_line` on, blank ones too. With `spaced`, spaces after a delimiter belong to it."""
    line, row_chars = first_line, 0

    def lines() -> Iterator[str]:
        nonlocal row_chars
        for each in itertools.islice(read_lines(text), first_line - 1, None):
            row_chars += len(each)
            if row_chars > limits.IMPORT_ROW_CHARS:
                message = f"The row on line {line:,} runs on for over {limits.IMPORT_ROW_CHARS:,} characters."
                raise Invalid.field("file", f"{message} Close its open quote, or remove the row.", code="malformed_csv")
            yield each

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
