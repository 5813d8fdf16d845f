"""Finds a file's delimiter and header. Where the file can be read in two ways, it asks."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from casework.intake.columns import DEFAULT_TITLE, fold
from casework.intake.options import DELIMITERS, NO_DELIMITER, ImportOptions
from casework.intake.reading import Row, quoted, read_rows
from core.errors import Invalid

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 20

_SEPARATORS = {delimiter: name for name, delimiter in DELIMITERS.items() if delimiter != NO_DELIMITER}
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*(?:[\r\n]|\Z)', re.IGNORECASE)
# A number, date, time or email address, which is seldom a column's name.
_VALUE = re.compile(r"[-+$€£]?\d[-\d.,:/ T]*[%€Z]?|[^@\s]+@[^@\s]+\.\w+")
_FOOTER = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale):?|```")


class Layout(NamedTuple):
    delimiter: str
    spaced: bool
    header: Row

    def rows(self, text: str) -> Iterator[Row]:
        """The rows under the header that are not blank."""
        rows = read_rows(text, self.delimiter, self.header.line, spaced=self.spaced)
        return (row for row in itertools.islice(rows, 1, None) if row.span)


def find_layout(text: str, options: ImportOptions) -> Layout:
    hint = _EXCEL_HINT.match(text)
    given = options.delimiter or (hint[1] if hint else None)
    first_line = options.header_line or (2 if hint else 1)
    wanted = {fold(name) for name in (options.title_column or DEFAULT_TITLE, options.key_column) if name}
    samples = {each: _sample(text, each, first_line) for each in ([given] if given else DELIMITERS.values())}
    delimiter = given or _choose_delimiter(samples, wanted, header_is_first=options.header_line is not None)
    rows = samples[delimiter]
    if not rows:
        # Raises, if a stray quote is why the sample is empty.
        list(itertools.islice(read_rows(text, delimiter, first_line), SAMPLE_ROWS))
    if options.header_line and (not rows or rows[0].line != first_line):
        raise Invalid.field("header_line", f"There is nothing on line {first_line:,}. Give the line of column names.")
    if not rows:
        raise Invalid.field("file", "The file is empty. It needs a line of column names, then a row for each case.")
    header = rows[0] if options.header_line else _choose_header(rows, wanted)
    if given != NO_DELIMITER and len(header.cells) == 1 and (held := _separator_in(header.cells[0])):
        # Raises, if a fault in the line is why its own delimiter was passed over.
        next(read_rows(text, held, header.line))
        message = (
            f"Line {header.line:,}, {quoted(header.cells[0])}, reads as a single column. Check its quotes and the "
            'delimiter, or set the delimiter to "none" if the file has one column.'
        )
        raise Invalid.field("delimiter", message, code="unclear_delimiter")
    spaced = _is_spaced(next(read_rows(text, delimiter, header.line)))
    return Layout(delimiter, spaced, next(read_rows(text, delimiter, header.line, spaced=spaced)))


def is_footer(row: Row) -> bool:
    """Whether a last row closes the table, as "Total" with nothing but figures beside it does."""
    words = [cell for cell in row.cells if cell.strip() and not _is_value(cell)]
    return len(words) == 1 and bool(_FOOTER.fullmatch(fold(words[0])))


def _sample(text: str, delimiter: str, first_line: int, *, spaced: bool = False) -> list[Row]:
    """The first rows that are not blank, as far as they can be read with this delimiter."""
    rows: list[Row] = []
    with suppress(Invalid):
        for row in itertools.islice(read_rows(text, delimiter, first_line, spaced=spaced), SAMPLE_ROWS):
            if row.span:
                rows.append(row)
    # A quote after a space opens a cell only if the space is skipped.
    if not spaced and rows and _is_spaced(rows[0]) and any(cell[:2] == ' "' for row in rows for cell in row.cells):
        return _sample(text, delimiter, first_line, spaced=True)
    return rows


def _choose_delimiter(samples: dict[str, list[Row]], wanted: set[str], *, header_is_first: bool) -> str:
    whole = samples[NO_DELIMITER]
    if whole and _names(whole[0], wanted):
        return NO_DELIMITER
    tables = {each: rows for each, rows in samples.items() if each != NO_DELIMITER and rows}
    from_top = [each for each, rows in tables.items() if len(rows[0].cells) > 1]
    further_down = [each for each, rows in tables.items() if not header_is_first and _holds_table(rows)]
    likely = [each for each in from_top if _names(tables[each][0], wanted)] or [*from_top, *further_down]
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
    return len(divided) > max(1, 0.75 * len(below)) or any(map(_reads_as_names, divided[:3]))


def _fit(rows: list[Row]) -> tuple[int, int]:
    """The longest run of divided rows, then how many rows are equally wide. Decimal commas miss the header."""
    runs = itertools.groupby(rows, lambda row: len(row.cells) > 1)
    usual = _usual_width(rows)
    return max(len(list(run)) for divided, run in runs if divided), sum(len(row.cells) == usual for row in rows)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _choose_header(rows: list[Row], wanted: set[str]) -> Row:
    first, width = rows[0], _usual_width(rows)
    if _names(first, wanted) or len(rows) == 1:
        return first
    fullest = max((row for row in rows[:MOST_TITLE_ROWS] if row.span <= width), key=_filled, default=first)
    if _filled(fullest) > _filled(first) and (_filled(first) == 1 or not _value_in(fullest)):
        above = rows[: rows.index(fullest)]
        set_apart = fullest.line > above[-1].line + 1 and all(_filled(row) == 1 for row in above)
        if _names(fullest, wanted) or (set_apart and _reads_as_names(fullest)):
            return fullest
        mend = 'choose the delimiter, or "none" for one column' if len(first.cells) == 1 else "give every column a name"
        raise _ask_for_header(first, f"has fewer filled cells than line {fullest.line:,}", fullest, mend)
    if value := _value_in(first):
        message = (
            f"Line {first.line:,} holds {quoted(value)}, which looks like data and not a column's name. Add a line "
            f"of names above it, or set the header line to the line that has them, even if that is {first.line:,}."
        )
        raise Invalid.field("header_line", message, code="unclear_header")
    second = rows[1]
    gaps = [below.line > above.line + 1 for above, below in itertools.pairwise(rows[:3])]
    stands_out = gaps == [True, False] or len(first.cells) > width or (_is_spaced(first) and not _is_spaced(second))
    if stands_out and _reads_as_names(second):
        raise _ask_for_header(first, "may be a title", second, f"set it to {first.line:,}")
    return first


def _ask_for_header(first: Row, doubt: str, other: Row, otherwise: str) -> Invalid:
    message = (
        f"Which line names the columns? Line {first.line:,}, {quoted(' '.join(first.cells))}, {doubt}. "
        f"If the names are on line {other.line:,}, set the header line to {other.line:,}. "
        f"If they are on line {first.line:,}, {otherwise}."
    )
    return Invalid.field("header_line", message, code="unclear_header")


def _separator_in(cell: str) -> str | None:
    return next((separator for separator in _SEPARATORS if separator in cell), None)


def _names(row: Row, wanted: set[str]) -> bool:
    return not wanted.isdisjoint(map(fold, row.cells))


def _filled(row: Row) -> int:
    return sum(1 for cell in row.cells if cell.strip())


def _is_value(cell: str) -> bool:
    return len(cell) < 100 and bool(_VALUE.fullmatch(cell.strip()))


def _value_in(row: Row) -> str | None:
    return next(filter(_is_value, row.cells), None)


def _is_spaced(row: Row) -> bool:
    """Whether a space follows each delimiter, as in prose or a file typed by hand."""
    return row.span > 1 and all(cell.startswith(" ") for cell in row.cells[1 : row.span])


def _reads_as_names(row: Row) -> bool:
    return _filled(row) > 1 and not _is_spaced(row) and not _value_in(row)
