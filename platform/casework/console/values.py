"""Data as fields and tables.

Drawn here and not by templates, which would format numbers and take a field named "items" for a method.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from core.errors import NotFound
from core.text import clip

Path = tuple[str | int, ...]
PLAIN_DIGITS = 40
_UNSEEN = re.compile("[\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")

NAME_CHARS = 200
COLUMNS = 12


@dataclass(frozen=True)
class Room:
    """How much is drawn before links take over."""

    entries: int
    inner_entries: int
    depth: int
    characters: int
    cells: int


ROOMS = {
    "brief": Room(entries=12, inner_entries=5, depth=2, characters=600, cells=60),
    "page": Room(entries=200, inner_entries=20, depth=4, characters=3_000, cells=2_500),
    "all": Room(*[10**9] * 5),
}


def value_at(value: Any, path: Iterable[str]) -> Any:
    """Follow the path of a link that `Drawing` made."""
    for step in path:
        entries = _entries(value) if isinstance(value, dict | list) else ()
        for name, inner in entries:
            if _spell(name) == step:
                value = inner
                break
        else:
            raise NotFound("There is no such field. It may have been removed.")
    return value


def _entries(value: dict[str, Any] | list[Any]) -> Iterable[tuple[str | int, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value, 1)


def _spell(name: str | int) -> str:
    return clip(str(name), NAME_CHARS)


def _join(parts: Iterable[SafeString]) -> SafeString:
    return SafeString("".join(parts))


def _word(word: str) -> SafeString:
    return format_html('<span class="value-word">{}</span>', word)


def _columns(rows: list[Any]) -> list[str]:
    """Empty unless the rows make a table."""
    if not all(isinstance(row, dict) for row in rows):
        return []
    columns = list({name: None for row in rows for name in row})
    return columns if len(columns) <= COLUMNS else []


def _visible(text: str) -> str:
    """Marks for what would hide in a value or turn it round, so that an approver sees what is sent."""
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def _number(number: Any) -> str:
    """9e5 is easy to take for a small amount."""
    spelled = str(number)
    return f"{spelled} ({number:,f})" if "e" in spelled.lower() and abs(number.adjusted()) < PLAIN_DIGITS else spelled


class Drawing:
    """One value. What there is no room for links to `url`, which pages through any part of it."""

    def __init__(self, room: Room, url: str) -> None:
        self.room = room
        self.url = url
        self.cells = room.cells

    def draw(self, value: Any, path: Path, *, start: int = 0, depth: int = 0) -> SafeString:
        self.cells -= 1
        if value is None or isinstance(value, bool):
            return _word({None: "None", True: "Yes", False: "No"}[value])
        if not isinstance(value, str | dict | list):
            return format_html('<span class="value-number">{}</span>', _number(value))
        if not value:
            return _word("Empty")
        if isinstance(value, str):
            return self._text(value, path)
        noun = "field" if isinstance(value, dict) else "item"
        if depth > self.room.depth or (depth and self.cells <= 0):
            return self._link(f"Show {len(value):,} {noun}{'s' * (len(value) > 1)}", path)
        entries = list(
            islice(_entries(value), start, start + (self.room.inner_entries if depth else self.room.entries))
        )
        columns = _columns([inner for _, inner in entries]) if isinstance(value, list) else []
        drawn: list[SafeString] = []
        for name, inner in entries:
            # The outermost fields always show, so that one long table does not hide those after it.
            if drawn and self.cells <= 0 and (depth or columns):
                break
            drawn.append(self._entry(name, inner, (*path, name), columns, depth + 1))
        if columns:
            heads = format_html_join("", '<th scope="col">{}</th>', ([_visible(_spell(name))] for name in columns))
            frame = (
                '<div class="value-table" tabindex="0"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>'
            )
            html = format_html(frame, heads, _join(drawn))
        else:
            html = format_html('<dl class="value-{}s">{}</dl>', noun, _join(drawn))
        shown = start + len(drawn)
        left = len(value) - shown
        return html + self._link(f"Show {left:,} more", path, shown) if left > 0 else html

    def _entry(self, name: str | int, value: Any, path: Path, columns: list[str], depth: int) -> SafeString:
        if not columns:
            return format_html(
                "<div><dt>{}</dt><dd>{}</dd></div>", _visible(_spell(name)), self.draw(value, path, depth=depth)
            )
        cells = ([self.draw(value[each], (*path, each), depth=depth + 1) if each in value else ""] for each in columns)
        return format_html("<tr>{}</tr>", format_html_join("", "<td>{}</td>", cells))

    def _text(self, text: str, path: Path) -> SafeString:
        html = format_html('<bdi class="value-text">{}</bdi>', _visible(clip(text, self.room.characters)))
        return (
            html + self._link(f"Show all {len(text):,} characters", path) if len(text) > self.room.characters else html
        )

    def _link(self, label: str, path: Path, start: int = 0) -> SafeString:
        query = urlencode([*(("at", _spell(step)) for step in path), *([("start", str(start))] if start else [])])
        return format_html('<a class="value-more" href="{}?{}">{}</a>', self.url, query, label)
