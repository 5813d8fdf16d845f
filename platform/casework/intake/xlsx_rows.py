"""A workbook's sheets, as rows of text."""

import functools
import posixpath
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from casework.intake import xlsx_parts
from casework.intake.rows import Row, too_large
from casework.intake.xlsx_numbers import Style, read_number, style_of
from casework.intake.xlsx_parts import DAMAGE, SharedStrings, children, damaged, text_of, unescape
from core import limits

SHEETS = 500
# Each row is laid out as far as its last filled cell.
CELLS = 25_000_000
_GENERAL = Style()


@functools.lru_cache(maxsize=limits.IMPORT_ROW_CELLS)
def _place(letters: str) -> int:
    if not (letters.isalpha() and letters.isupper() and letters.isascii() and len(letters) <= 3):
        raise ValueError(letters)
    return int(xl_cell_to_rowcol(f"{letters}1")[1])


class Workbook:
    def __init__(self, file: IO[bytes], scratch: IO[bytes]) -> None:
        self.cells_read = 0
        try:
            self.archive = xlsx_parts.open_archive(file)
            self._read_index(scratch)
        except DAMAGE:
            raise damaged() from None

    def _read_index(self, scratch: IO[bytes]) -> None:
        book = next(name for name in self.archive.namelist() if name.endswith("workbook.xml"))
        folder, name = posixpath.split(book)
        by_id, by_kind = {}, {}
        for link in children(self.archive, posixpath.join(folder, "_rels", f"{name}.rels"), "*"):
            part = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            by_kind[kind := link.attrib["Type"].rpartition("/")[2]] = part
            if kind == "worksheet":
                by_id[link.attrib["Id"]] = part
            if len(by_id) > SHEETS or len(by_kind) > SHEETS:
                raise too_large(f"{SHEETS} sheets")
        # The parts of the sheets that are not hidden, by name.
        self.sheets: dict[str, str] = {}
        self.from_1904 = False
        for section in children(self.archive, book, "*"):
            self.from_1904 |= section.get("date1904") in ("1", "true")
            for sheet in section.findall("{*}sheet"):
                link_id = next((value for key, value in sheet.items() if key.endswith("}id")), "")
                if link_id in by_id and sheet.get("state", "visible") == "visible":
                    self.sheets[unescape(sheet.attrib["name"])] = by_id.pop(link_id)
        self.styles = self._read_styles(by_kind["styles"]) if "styles" in by_kind else {}
        strings = children(self.archive, by_kind["sharedStrings"], "*") if "sharedStrings" in by_kind else iter(())
        self.strings = SharedStrings(strings, scratch)

    def _read_styles(self, part: str) -> dict[str | None, Style]:
        # Excel's own limits are 250 formats and 65,490 styles.
        formats = zip(range(10_000), children(self.archive, part, "*/{*}numFmts"), strict=False)
        custom = {int(each.attrib["numFmtId"]): each.get("formatCode", "") for _, each in formats}
        styles = zip(range(100_000), children(self.archive, part, "*/{*}cellXfs"), strict=False)
        return {str(number): style_of(int(each.get("numFmtId", 0)), custom) for number, each in styles}

    def rows(self, sheet: str) -> Iterator[Row]:
        """With one blank row for each gap."""
        line = 0
        try:
            for element in children(self.archive, self.sheets[sheet], "*/{*}sheetData"):
                previous, line = line, int(element.get("r", line + 1))
                if not previous < line <= limits.IMPORT_LINES:
                    raise ValueError(line)
                if line > previous + 1:
                    yield Row(previous + 1, [])
                row = self._row(line, element)
                self.cells_read += max(len(row.cells), len(element), 1)
                if self.cells_read > CELLS:
                    raise too_large(f"{CELLS:,} cells")
                yield row
        except DAMAGE:
            raise damaged() from None

    def _row(self, line: int, element: Element) -> Row:
        cells: list[str] = []
        numbers: list[int] = []
        fault, place, chars = "", -1, 0
        space = element.tag.removesuffix("row")
        for cell in element:
            place = _place(name.rstrip("0123456789")) if (name := cell.get("r")) else place + 1
            kind, text = cell.get("t", "n"), cell.findtext(space + "v")
            if kind == "inlineStr":
                text = text_of(cell[-1]) if len(cell) else ""
            elif not text:
                if kind != "str" and cell.find(space + "f") is not None:
                    where = xl_rowcol_to_cell(line - 1, place)
                    fault = f"The formula in {where} has no result yet. Open the file in a spreadsheet, and save it."
            elif kind == "s":
                text = self.strings[int(text)]
            elif kind == "n":
                text, is_number = read_number(text, self.styles.get(cell.get("s", "0"), _GENERAL), self.from_1904)
                if is_number:
                    numbers.append(place)
            elif kind == "b":
                text = "TRUE" if text in ("1", "true") else "FALSE"
            else:
                text = text.removesuffix("Z").removesuffix("T00:00:00") if kind == "d" else unescape(text)
            if text:
                if place < len(cells):
                    raise ValueError(name)
                # One shared string may stand in every cell.
                if (chars := chars + len(text)) > limits.IMPORT_ROW_CHARS:
                    raise too_large(f"{limits.IMPORT_ROW_CHARS:,} characters in one row")
                cells += [""] * (place - len(cells))
                cells.append(text)
        return Row(line, cells, numbers, fault)
