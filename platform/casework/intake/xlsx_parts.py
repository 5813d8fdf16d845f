"""The XML inside a workbook, a piece at a time.

The libraries hold a whole sheet (calamine) or all its text (openpyxl) in memory.
"""

import os
import re
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from casework.intake.rows import too_large
from core import limits
from core.errors import Invalid
from core.text import storable

UNPACKED_BYTES = 500 * limits.MEGABYTE
# Of one row, or whatever else must be held whole.
PIECE_BYTES = 8 * limits.MEGABYTE
TEXTS = 10_000_000
BLOCK = 64 * 1024

# What a damaged archive, or nonsense in its XML, raises.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ParseError),
    *(LookupError, ValueError, ArithmeticError),
)
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def damaged() -> Invalid:
    message = "This workbook is damaged or incomplete. Open it in a spreadsheet, and save it again as XLSX."
    return Invalid.field("file", message, code="malformed_xlsx")


def open_archive(file: IO[bytes]) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    parts = archive.infolist()
    if not any(part.filename.endswith("workbook.xml") for part in parts):
        message = "This is an archive or a document, not an XLSX workbook. Unpack it, or save the table as XLSX or CSV."
        raise Invalid.field("file", message, code="unsupported_format")
    # `zipfile` reads no more of a deflated part than its stated size. Other methods unpack without a bound.
    if any(part.flag_bits & 1 or part.compress_type > zipfile.ZIP_DEFLATED or part.header_offset < 0 for part in parts):
        raise damaged()
    if sum(part.file_size for part in parts) > UNPACKED_BYTES:
        raise too_large(f"{UNPACKED_BYTES // limits.MEGABYTE} MB once unpacked")
    return archive


class _Builder(TreeBuilder):
    def doctype(self, *declaration: object) -> None:
        raise ParseError("No workbook declares entities.")


def children(archive: zipfile.ZipFile, part: str, parent_path: str) -> Iterator[Element]:
    """The children of one element, each dropped once it has been given."""
    builder = _Builder()
    top = builder.start("top", {})
    parser, held, parent = XMLParser(target=builder), 0, None
    with archive.open(part) as xml:
        while block := xml.read(BLOCK):
            parser.feed(block)
            held += len(block)
            if parent is None:
                parent = top.find(parent_path)
            # What follows it, such as a link for every row, is not needed.
            if parent is not None and parent is not top[0] and parent is not top[0][-1]:
                break
            if parent is not None and len(parent) > 1:
                yield from parent[:-1]
                del parent[:-1]
                held = 0
            if held > PIECE_BYTES:
                raise too_large(f"{PIECE_BYTES // limits.MEGABYTE} MB in one row")
        else:
            parser.close()
    yield from () if parent is None else parent


def text_of(item: Element) -> str:
    """Plain or in runs, without the reading aids that Japanese Excel adds."""
    if len(item) == 1 and item[0].tag.endswith("}t"):
        return unescape(item[0].text or "")
    return unescape("".join(each.text or "" for each in (*item.findall("{*}t"), *item.findall("{*}r/{*}t"))))


def unescape(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).encode("utf-16", "surrogatepass")
    return storable(units.decode("utf-16", "replace"))


class SharedStrings:
    """A workbook's text, kept in a scratch file."""

    def __init__(self, items: Iterator[Element], scratch: IO[bytes]) -> None:
        self.scratch = scratch
        self.ends = array("I", [0])
        for item in items:
            self.ends.append(self.ends[-1] + scratch.write(text_of(item).encode()))
            if len(self.ends) > TEXTS:
                raise too_large(f"{TEXTS:,} different texts")
        scratch.flush()

    def __getitem__(self, number: int) -> str:
        if number < 0:
            raise IndexError(number)
        start = self.ends[number]
        return os.pread(self.scratch.fileno(), self.ends[number + 1] - start, start).decode()
