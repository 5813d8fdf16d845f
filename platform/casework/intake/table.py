from collections.abc import Iterator

from casework.intake.columns import BadRow, Columns
from casework.intake.layout import find_layout, is_footer
from casework.intake.options import ImportOptions
from casework.intake.reading import decode, too_large
from core import jsontext, limits
from core.errors import Invalid
from core.jsontext import JsonObject


class Table:
    """An uploaded file. Making one reads it to the end, so any refusal comes before anything is stored."""

    def __init__(self, content: bytes, options: ImportOptions) -> None:
        self._text = decode(content, options.encoding)
        self._layout = find_layout(self._text, options)
        self._columns = Columns(self._layout.header, options)
        self.rows = self._count_rows()

    def _count_rows(self) -> int:
        most = min(limits.IMPORT_ROWS, limits.IMPORT_NAME_BYTES // len(jsontext.encode(self._columns.places)))
        rows = 0
        for rows, row in enumerate(self._layout.rows(self._text), 1):
            if rows > most:
                raise too_large(f"{most:,} rows" if most == limits.IMPORT_ROWS else f"{most:,} rows of these columns")
            self._columns.require_names_for(row)
        if not rows:
            line = self._layout.header.line
            raise Invalid.field("file", f"There are no rows under the column names on line {line:,}. Add some.")
        return rows

    def cases(self) -> Iterator[tuple[int, JsonObject | BadRow]]:
        """Each row's line, with its case or what is wrong with it. Read afresh, to hold one row at a time."""
        for number, row in enumerate(self._layout.rows(self._text), 1):
            try:
                if number == self.rows > 1 and is_footer(row):
                    raise BadRow("This last row looks like a total or a footer. If it is a case, import it by itself.")
                yield row.line, self._columns.case(row)
            except BadRow as fault:
                yield row.line, fault
