"""How a value is spelled in a table's cell."""

import re
from datetime import date
from uuid import UUID

from core import jsontext

# A spreadsheet runs a cell that starts like this. Apostrophes count too, so that the guard can be taken off again.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")


def spell(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, date | UUID):
        return jsontext.dumps(value).strip('"')
    return jsontext.dumps(value)


def guard(text: str) -> str:
    """CSV cannot mark a cell as text, so one that would run as a formula gets an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
