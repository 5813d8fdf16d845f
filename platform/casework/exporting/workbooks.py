"""XLSX as a stream. XlsxWriter gives no byte until it has every row, so it writes only what surrounds the sheets."""

import io
import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from xml.sax.saxutils import escape

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from casework.exporting.cells import spell

CELL_CHARS = 32_767
CUT = "… [cut to fit the cell]"
SHEET_ROWS = 1_048_576
# Past 2 GB a part needs ZIP64, which Excel does not accept in a streamed archive.
SHEET_BYTES = 1_500_000_000

# A style's number is its place here, from 1.
_STYLES = ({"num_format": "@"}, {"num_format": "@", "bold": True}, {"num_format": "0.00"})
_PLAIN, _TEXT, _HEADING, _TWO_DECIMALS = range(4)
# A spreadsheet rounds past 15 digits, and shows 12 as a power of ten.
_SAFE_NUMBER = re.compile(r"(?=.{1,16}$)-?\d{1,11}(?:\.\d+)?")
_NOT_FOR_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SHEET_START = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" '
    'state="frozen"/></sheetView></sheetViews><sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>'
)


class _Outlet(io.RawIOBase):
    """Cannot seek, which makes `zipfile` write straight on."""

    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self.written += content
        return len(content)

    def drain(self) -> bytes:
        content, self.written = bytes(self.written), bytearray()
        return content


def workbook(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Rows that do not fit one sheet go on in the next."""
    outlet, rows = _Outlet(), iter(rows)
    letters = [xl_col_to_name(place) for place in range(len(columns))]
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        row = next(rows, None)
        for sheets in itertools.count(1):
            with archive.open(f"xl/worksheets/sheet{sheets}.xml", "w") as sheet:
                number, size = 1, sheet.write(_SHEET_START.encode() + _row(1, letters, columns, _HEADING))
                while row is not None and number < SHEET_ROWS and size < SHEET_BYTES:
                    number += 1
                    size += sheet.write(_row(number, letters, row, _TEXT))
                    yield outlet.drain()
                    row = next(rows, None)
                sheet.write(b"</sheetData></worksheet>")
            if row is None:
                break
        _add_surroundings(archive, sheets)
    yield outlet.drain()


def _row(number: int, letters: list[str], values: Sequence[object], text_style: int) -> bytes:
    cells = (_cell(f"{letter}{number}", value, text_style) for letter, value in zip(letters, values, strict=True))
    return f'<row r="{number}">{"".join(cells)}</row>'.encode()


def _cell(place: str, value: object, text_style: int) -> str:
    if not (text := spell(value)):
        return ""
    if isinstance(value, int | float | Decimal) and _SAFE_NUMBER.fullmatch(text):
        return f'<c r="{place}" s="{_TWO_DECIMALS if text[-3:-2] == "." else _PLAIN}"><v>{text}</v></c>'
    # Excel counts an emoji as two characters.
    if len(text) > CELL_CHARS // 2 and len(units := text.encode("utf-16-le")) > 2 * CELL_CHARS:
        text = units[: 2 * (CELL_CHARS - len(CUT))].decode("utf-16-le", "ignore") + CUT
    text = _NOT_FOR_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(text))
    return f'<c r="{place}" s="{text_style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _add_surroundings(archive: zipfile.ZipFile, sheets: int) -> None:
    empty = io.BytesIO()
    with xlsxwriter.Workbook(empty, {"in_memory": True}) as book:
        first, *_ = [book.add_worksheet() for _ in range(sheets)]
        for place, style in enumerate(_STYLES):
            first.write_blank(0, place, None, book.add_format(style))
    with zipfile.ZipFile(empty) as parts:
        for name in parts.namelist():
            if not name.startswith("xl/worksheets/"):
                archive.writestr(name, parts.read(name))
