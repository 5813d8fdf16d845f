"""Finds the row that names the columns. Where it could be either of two, it asks."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from casework.exporting.case_table import TYPES_COLUMN
from casework.intake.options import ImportOptions
from casework.intake.rows import DEFAULT_TITLE, REJECTED_LINE, Row, fold, quoted
from core.errors import Invalid

SAMPLE_ROWS = 200
SAMPLE_CHARS = 1_000_000
MOST_TITLE_ROWS = 20

# A number, date, time or email address, which is seldom a column's name.
_VALUE = re.compile(r"[-+$€£]?\d[-\d.,:/ T]*[%€Z]?|[^@\s]+@[^@\s]+\.\w+")


def expected_names(options: ImportOptions, fields: list[str]) -> set[str]:
    """A row that holds one of these is the header."""
    chosen = (options.title_column or DEFAULT_TITLE, *options.key_column)
    return set(map(fold, (*chosen, *fields, TYPES_COLUMN, REJECTED_LINE)))


def sample(rows: Iterable[Row]) -> Iterator[Row]:
    """The first rows that are not blank."""
    chars = 0
    for number, row in enumerate(itertools.islice((row for row in rows if row.span), SAMPLE_ROWS), 1):
        yield row
        if (chars := chars + len(row.cells) + sum(map(len, row.cells))) > SAMPLE_CHARS and number > 1:
            return


def find_header(rows: list[Row], header_line: int | None, wanted: set[str]) -> Row:
    """`rows` are the first that are not blank, from `header_line` on."""
    if header_line and (not rows or rows[0].line != header_line):
        raise Invalid.field("header_line", f"There is nothing on line {header_line:,}. Give the line of column names.")
    if not rows:
        raise Invalid.field("file", "The file is empty. It needs a line of column names, then a row for each case.")
    return rows[0] if header_line else _choose_header(rows, wanted)


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _choose_header(rows: list[Row], wanted: set[str]) -> Row:
    first, width = rows[0], usual_width(rows)
    if names(first, wanted) or len(rows) == 1:
        return first
    fullest = max(
        (row for row in rows[:MOST_TITLE_ROWS] if row.span <= width), key=lambda row: len(row.filled), default=first
    )
    if len(fullest.filled) > len(first.filled) and (len(first.filled) == 1 or not _value_in(fullest)):
        above = rows[: rows.index(fullest)]
        set_apart = fullest.line > above[-1].line + 1 and all(len(row.filled) == 1 for row in above)
        if names(fullest, wanted) or (set_apart and reads_as_names(fullest)):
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
    stands_out = gaps == [True, False] or len(first.cells) > width or (is_spaced(first) and not is_spaced(second))
    if stands_out and reads_as_names(second):
        raise _ask_for_header(first, "may be a title", second, f"set it to {first.line:,}")
    return first


def _ask_for_header(first: Row, doubt: str, other: Row, otherwise: str) -> Invalid:
    message = (
        f"Which line names the columns? Line {first.line:,}, {quoted(' '.join(first.cells))}, {doubt}. "
        f"If the names are on line {other.line:,}, set the header line to {other.line:,}. "
        f"If they are on line {first.line:,}, {otherwise}."
    )
    return Invalid.field("header_line", message, code="unclear_header")


def names(row: Row, wanted: set[str]) -> bool:
    return not wanted.isdisjoint(map(fold, row.cells))


def is_value(cell: str) -> bool:
    return len(cell) < 100 and bool(_VALUE.fullmatch(cell.strip()))


def _value_in(row: Row) -> str | None:
    return next(filter(is_value, row.cells), None)


def is_spaced(row: Row) -> bool:
    """Whether a space follows each delimiter, as in prose or a file typed by hand."""
    return row.span > 1 and all(cell.startswith(" ") for cell in row.cells[1 : row.span])


def reads_as_names(row: Row) -> bool:
    return len(row.filled) > 1 and not is_spaced(row) and not _value_in(row)
