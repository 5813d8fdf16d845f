"""Bytes to text. A file that is not Unicode is read as Windows-1252 only if nothing in it speaks for another encoding.

Statistical detectors cannot tell that from a few names: they rank Windows-1250 or MS-DOS first for "Müller €".
"""

import codecs
import json
import re
from typing import IO

from casework.intake.rows import quoted
from core.errors import Invalid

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

WESTERN = "windows-1252"
BLOCK = 64 * 1024

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SHARED = "äöüßÄÖÜéÉáÁíÍóÓúÚôåÅà"
_LETTER = f"[A-Za-z{_SHARED}]"
# Each is the same in the other Latin code pages, or stands where their letter for that byte never would.
_SURELY_WESTERN = re.compile(
    rf"""
    (?<=[A-Za-z])[{_SHARED}]{{1,2}} | [{_SHARED}]{{1,2}}(?=[A-Za-z]) | (?<=\s)[àé](?=\s)
    | ç(?=[aou]) | ñ(?=[aeiou]) | (?<=[A-Za-z])ã(?=o)
    | (?<!{_LETTER})[€£§«»–—•·×±©\xa0](?!{_LETTER}) | (?<!{_LETTER})[„“\u2018«°µ] | [“”…»®™€](?!{_LETTER})
    | (?<=m)[²³](?!{_LETTER}) | [’\xb4–](?=[A-Z]) | [’\xb4](?=(?:s|t|d|m|ll|re|ve)\b) | (?<=\b[dlDL])’
    """,
    re.VERBOSE,
)
_DOUBT = re.compile(r"[^\0-\x7f]")
# MS-DOS has ß where Windows has á.
_DOS_ESZETT = re.compile(r"[aeiou]á(?:e|\b)")


def decode(file: IO[bytes], chosen: str | None, text: IO[str]) -> str:
    """Write the file to `text`, and return its encoding."""
    file.seek(0)
    start = file.read(4)
    # A byte-order mark overrules the choice. Without one, UTF-16 shows its order by its zeros.
    trusted = None if start.startswith(_MARKS) or chosen == "utf-16" else chosen
    encoding = trusted or json.detect_encoding(start)
    try:
        _copy(file, encoding, text)
    except UnicodeError:
        if chosen or encoding != "utf-8":
            raise _ask(*_first_fault(file, encoding), f"is not {encoding.removesuffix('-sig')}") from None
        _require_western(file)
        _copy(file, encoding := WESTERN, text)
    return encoding.removesuffix("-sig")


def _copy(file: IO[bytes], encoding: str, text: IO[str]) -> None:
    file.seek(0)
    text.seek(0)
    text.truncate()
    held = ""
    for block in codecs.iterdecode(iter(lambda: file.read(BLOCK), b""), encoding):
        text.write(held)
        held = block if held else block.removeprefix("\ufeff")
    # The end-of-file mark of MS-DOS.
    text.write(held.removesuffix("\x1a"))


def _first_fault(file: IO[bytes], encoding: str) -> tuple[int, str]:
    file.seek(0)
    line = 1
    for block in codecs.iterdecode(iter(lambda: file.read(BLOCK), b""), encoding, "replace"):
        before, fault, after = block.partition("\ufffd")
        line += before.count("\n")
        if fault:
            return line, _around(before, fault + after)
    return line, ""


def _require_western(file: IO[bytes]) -> None:
    file.seek(0)
    for line, content in enumerate(iter(lambda: file.readline(BLOCK), b""), 1):
        if content.isascii():
            continue
        text = content.decode(WESTERN, "replace")
        rest = _SURELY_WESTERN.sub(lambda sure: " " * len(sure[0]), text)
        if doubt := _DOUBT.search(rest) or _DOS_ESZETT.search(text):
            excerpt = _around(text[: doubt.start()], text[doubt.start() :])
            raise _ask(line, excerpt, f"may be Western European ({WESTERN}), or not")


def _around(before: str, after: str) -> str:
    return re.split(r"[\r\n]", before[-60:])[-1] + re.split(r"[\r\n]", after[:60])[0]


def _ask(line: int, excerpt: str, doubt: str) -> Invalid:
    message = (
        f"Which encoding is this file in? Line {line:,} {doubt}: it reads {quoted(excerpt, 120)}. "
        'Choose the encoding, or save the file as "CSV UTF-8".'
    )
    return Invalid.field("encoding", message, code="unknown_encoding")
