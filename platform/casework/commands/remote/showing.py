"""Tables and fields for people, and JSON for programs."""

import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import click

# A field's name, or a heading and how to get its value.
Column = str | tuple[str, Callable[[dict[str, Any]], object]]

GAP = "  "
NARROWEST = 16
# Other people wrote this text, and a terminal would obey its escapes and changes of direction.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: " " if found[0] in "\t\r\n" else "\ufffd", text)


def cell(value: object, name: str = "") -> str:
    if isinstance(value, str) and (name == "at" or name.endswith(("_at", "_until"))):
        return f"{datetime.fromisoformat(value).astimezone():%Y-%m-%d %H:%M:%S}"
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(cell, value))
        case dict():
            return "; ".join(f"{printable(path)}: {text}" for path, text in _leaves(value, ""))
    return printable(str(value))


def _leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for name, each in value.items():
            yield from _leaves(each, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        for place, each in enumerate(value):
            yield from _leaves(each, f"{path}[{place}]")
    elif path:
        yield path, cell(value)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _fit(text: str, width: int) -> str:
    if _width(text) > width:
        text = text[: width - 1]
        while _width(text) >= width:
            text = text[:-1]
        text += "…"
    return text + " " * (width - _width(text))


def show_table(rows: Sequence[dict[str, Any]], columns: Iterable[Column]) -> None:
    """On a terminal the last column is cut to fit. In a pipe nothing is."""
    if not rows:
        return click.echo("There are none.", err=True)
    table = [
        [name.removesuffix("_at").replace("_", " ").upper(), *(cell(row.get(name), name) for row in rows)]
        if isinstance(name, str)
        else [name[0].replace("_", " ").upper(), *(cell(name[1](row)) for row in rows)]
        for name in columns
    ]
    table = [column for column in table if any(column[1:])]
    widths = [max(map(_width, column)) for column in table]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - sum(width + len(GAP) for width in widths[:-1])
        widths[-1] = min(widths[-1], max(room, NARROWEST))
    heading, *lines = (GAP.join(map(_fit, line, widths)).rstrip() for line in zip(*table, strict=True))
    return click.echo("\n".join([click.style(heading, bold=True), *lines]))


def show_fields(record: Mapping[str, Any]) -> None:
    """Those that are set, with each nested value on a line of its own."""
    lines = [
        (printable(path), text)
        for name, value in record.items()
        if value not in (None, "", [], {})
        for path, text in (_leaves(value, name) if isinstance(value, dict | list) else [(name, cell(value, name))])
    ]
    width = min(max((_width(path) for path, _ in lines), default=0), 40)
    for path, text in lines:
        click.echo(f"{click.style(_fit(path, max(width, _width(path))), bold=True)}{GAP}{text}")


def show_json(value: object) -> None:
    from casework_client import dumps

    click.echo(dumps(value))


def show(record: Mapping[str, Any], as_json: bool, sentence: str | None = None) -> None:
    if as_json:
        show_json(record)
    elif sentence:
        click.echo(printable(sentence))
    else:
        show_fields(record)
