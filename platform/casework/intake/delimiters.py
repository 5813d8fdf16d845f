"""Finds a CSV file's delimiter. Where the file can be read in two ways, it asks."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from casework.intake.csv_rows import read_lines, read_rows
from casework.intake.headers import find_header, is_spaced, names, reads_as_names, sample, usual_width
from casework.intake.options import DELIMITERS, NO_DELIMITER, ImportOptions
from casework.intake.rows import Row, quoted
from core.errors import Invalid

_SEPARATORS = {delimiter: name for name, delimiter in DELIMITERS.items() if delimiter != NO_DELIMITER}
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*(?:[\r\n]|\Z)', re.IGNORECASE)


class Layout(NamedTuple):
    delimiter: str
    spaced: bool
    header: Row

    def rows(self, text: IO[str]) -> Iterator[Row]:
        """The rows under the header."""
        rows = read_rows(text, self.delimiter, self.header.line, spaced=self.spaced)
        return itertools.islice(rows, 1, None)


def find_layout(text: IO[str], options: ImportOptions, wanted: set[str]) -> Layout:
    hint = _EXCEL_HINT.match(next(read_lines(text), ""))
    given = options.delimiter or (hint[1] if hint else None)
    first_line = options.header_line or (2 if hint else 1)
    samples = {each: _sample(text, each, first_line) for each in ([given] if given else DELIMITERS.values())}
    delimiter = given or _choose_delimiter(samples, wanted, header_is_first=options.header_line is not None)
    rows = samples[delimiter]
    if not rows:
        # Raises, if a stray quote is why the sample is empty.
        list(sample(read_rows(text, delimiter, first_line)))
    header = find_header(rows, options.header_line, wanted)
    if given != NO_DELIMITER and len(header.cells) == 1 and (held := _separator_in(header.cells[0])):
        # Raises, if a fault in the line is why its own delimiter was passed over.
        next(read_rows(text, held, header.line))
        message = (
            f"Line {header.line:,}, {quoted(header.cells[0])}, reads as a single column. Check its quotes and the "
            'delimiter, or set the delimiter to "none" if the file has one column.'
        )
        raise Invalid.field("delimiter", message, code="unclear_delimiter")
    spaced = is_spaced(next(read_rows(text, delimiter, header.line)))
    return Layout(delimiter, spaced, next(read_rows(text, delimiter, header.line, spaced=spaced)))


def _sample(text: IO[str], delimiter: str, first_line: int, *, spaced: bool = False) -> list[Row]:
    """The first rows that are not blank, as far as they can be read with this delimiter."""
    rows: list[Row] = []
    with suppress(Invalid):
        rows.extend(sample(read_rows(text, delimiter, first_line, spaced=spaced)))
    # A quote after a space opens a cell only if the space is skipped.
    if not spaced and rows and is_spaced(rows[0]) and any(cell[:2] == ' "' for row in rows for cell in row.cells):
        return _sample(text, delimiter, first_line, spaced=True)
    return rows


def _choose_delimiter(samples: dict[str, list[Row]], wanted: set[str], *, header_is_first: bool) -> str:
    whole = samples[NO_DELIMITER]
    if whole and names(whole[0], wanted):
        return NO_DELIMITER
    tables = {each: rows for each, rows in samples.items() if each != NO_DELIMITER and rows}
    from_top = [each for each, rows in tables.items() if len(rows[0].cells) > 1]
    further_down = [each for each, rows in tables.items() if not header_is_first and _holds_table(rows)]
    likely = [each for each in from_top if names(tables[each][0], wanted)] or [*from_top, *further_down]
    fits = {each: _fit(tables[each]) for each in likely}
    best = [each for each, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        message = f"The cells could be divided by {' or by '.join(_SEPARATORS[each] for each in best)}."
        raise Invalid.field("delimiter", f"{message} Choose the delimiter.", code="unclear_delimiter")
    return best[0] if best else NO_DELIMITER


def _holds_table(rows: list[Row]) -> bool:
    """Whether a table may start below the top, as opposed to one column of text with a comma here and there."""
    below = list(itertools.dropwhile(lambda row: len(row.cells) == 1, rows))
    divided = [row for row in below if len(row.cells) > 1]
    return len(divided) > max(1, 0.75 * len(below)) or any(map(reads_as_names, divided[:3]))


def _fit(rows: list[Row]) -> tuple[int, int]:
    """The longest run of divided rows, then how many rows are equally wide. Decimal commas miss the header."""
    runs = itertools.groupby(rows, lambda row: len(row.cells) > 1)
    usual = usual_width(rows)
    return max(len(list(run)) for divided, run in runs if divided), sum(len(row.cells) == usual for row in rows)


def _separator_in(cell: str) -> str | None:
    return next((separator for separator in _SEPARATORS if separator in cell), None)
