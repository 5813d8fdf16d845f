"""JSON in which numbers keep their digits. One with a fraction is read as a Decimal, never as a float."""

import json
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

Json = dict[str, Any]


class Written(Decimal):
    """Goes back as it came: a plain Decimal would turn 0.00000010 into 1.0E-7."""

    text: str

    def __str__(self) -> str:
        return self.text

    def __reduce__(self) -> Any:
        return _written, (self.text,)


def _written(text: str) -> Written:
    number = Written(text)
    number.text = text
    return number


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_float=_written)


def dumps(value: object) -> str:
    """Takes Decimals, dates, times and UUIDs too. Raises for what JSON cannot hold, such as NaN."""
    match value:
        case Decimal():
            if not value.is_finite():
                raise ValueError(f"JSON has no number {value}.")
            return str(value)
        case Mapping():
            return "{" + ",".join(f"{_name(name)}:{dumps(each)}" for name, each in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(dumps, value)) + "]"
        case date():
            return f'"{value.isoformat()}"'
        case UUID():
            return f'"{value}"'
    return _plain(value)


_plain = json.JSONEncoder(allow_nan=False).encode


def _name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"A field's name must be text, which {name!r} is not.")
    return _plain(name)


def given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
