"""The values of `format` that are enforced. Any other is a note for the reader."""

import re
from collections.abc import Callable
from datetime import date, datetime

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"


def _format(pattern: str, read: Callable[[str], object] = str) -> Callable[[object], bool]:
    matches = re.compile(pattern).fullmatch

    def fits(value: object) -> bool:
        try:
            return not isinstance(value, str) or bool(matches(value) and read(value.upper()))
        except ValueError:
            return False

    return fits


FORMATS = {
    "date": _format(_DAY, date.fromisoformat),
    "date-time": _format(
        _DAY + r"[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})", datetime.fromisoformat
    ),
    "email": _format(r"[^@\s]+@[^@\s]+"),
    "uuid": _format("[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"),
}
