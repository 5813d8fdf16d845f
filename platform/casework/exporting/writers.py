"""Rows as a CSV, XLSX or JSON Lines download, in flat memory."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from casework.exporting.cells import guard, spell
from casework.exporting.workbooks import workbook
from core import jsontext

Format = Literal["csv", "xlsx", "jsonl"]
Rows = Iterable[Sequence[object]]

FORMATS: dict[Format, str] = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON Lines"}
CONTENT_TYPES: dict[Format, str] = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl",
}
CHUNK_BYTES = 64 * 1024


def stream_rows(format: Format, columns: Sequence[str], rows: Rows, *, delimiter: str = ",") -> Iterator[bytes]:
    """A row has a value for each column: anything that `jsontext` writes, times and UUIDs included."""
    if format == "csv":
        return in_chunks(_csv(columns, rows, delimiter))
    return in_chunks(workbook(columns, rows) if format == "xlsx" else _lines(columns, rows))


def download(name: str, format: Format, chunks: Iterable[bytes]) -> StreamingHttpResponse:
    """Saved as `name.format`.

    `chunks` is read after the view has returned, on changing threads. So check rights and audit before, and fetch rows
    a page at a time, holding no cursor or transaction.
    """
    headers = {
        "Content-Disposition": content_disposition_header(True, f"{name}.{format}"),
        "Cache-Control": "no-store",
    }
    return StreamingHttpResponse(chunks, content_type=CONTENT_TYPES[format], headers=headers)


def in_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


class _Echo:
    def write(self, line: str) -> bytes:
        return line.encode()


def _csv(columns: Sequence[str], rows: Rows, delimiter: str) -> Iterator[bytes]:
    # Quoted, so that a spreadsheet that also splits at semicolons or tabs finds no formula inside a cell.
    writer = csv.writer(_Echo(), delimiter=delimiter, quoting=csv.QUOTE_ALL)
    # Without the mark, Excel reads UTF-8 as Windows-1252.
    yield codecs.BOM_UTF8 + writer.writerow(map(guard, columns))
    for row in rows:
        yield writer.writerow(guard(value) if isinstance(value, str) else spell(value) for value in row)


def _lines(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    for row in rows:
        yield jsontext.encode(dict(zip(columns, row, strict=True))) + b"\n"
