"""A workbook holds dates, times and postcodes all as numbers. Only a cell's format says which it is."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

_BUILT_IN = (
    dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00")
    | dict.fromkeys((*range(14, 18), 22, *range(27, 32), *range(34, 37), *range(50, 59)), "d")
    | dict.fromkeys((*range(18, 22), 32, 33, *range(45, 48)), "h")
)
# Quoted words, escaped characters, colours and currencies, but not the [h] of a duration.
_DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general')
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_DIGITS = 15


class Style(NamedTuple):
    kind: Literal["number", "date", "time", "padded"] = "number"
    # Of a number, the decimals shown; of a padded one, the digits.
    places: int = 0


def style_of(format_id: int, custom: dict[int, str]) -> Style:
    code = _DECORATION.sub("", custom.get(format_id, _BUILT_IN.get(format_id, ""))[:255].lower()).partition(";")[0]
    if re.search("[dy]|mmm", code):
        return Style("date")
    if re.search("[hs]", code):
        return Style("time")
    if re.fullmatch("00+", code):
        return Style("padded", len(code))
    decimals = re.search(r"\.(0+)(?![0#]*[%e])", code)
    return Style("number", len(decimals[1]) if decimals else 0)


def read_number(stored: str, style: Style, from_1904: bool) -> tuple[str, bool]:
    """The cell as text, and whether that is a number. Nothing is rounded to what the format shows."""
    if style.kind in ("date", "time") and 0 <= (days := float(stored)) < 2_950_000:
        return _moment(days, style, from_1904), False
    # 0.1 + 0.2 is stored as 0.30000000000000004, and shown by every spreadsheet as 0.3.
    if not _PLAIN.fullmatch(stored) or (len(stored) > _DIGITS + 1 and "." in stored):
        if not (number := Decimal(f"{float(stored):.{_DIGITS}g}")).is_finite():
            raise ValueError(stored)
        stored = f"{number:f}"
    if style.kind == "padded" and stored.isdigit():
        return stored.zfill(style.places), False
    if style.kind == "number" and style.places:
        whole, _, decimals = stored.partition(".")
        stored = f"{whole}.{decimals.ljust(style.places, '0')}"
    return stored, True


def _moment(days: float, style: Style, from_1904: bool) -> str:
    seconds = round(days * 86_400)
    if style.kind == "time":
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    # Excel counts a 29 February 1900.
    start = "1904-01-01" if from_1904 else "1899-12-31" if days < 60 else "1899-12-30"
    return (datetime.fromisoformat(start) + timedelta(seconds=seconds)).isoformat().removesuffix("T00:00:00")
