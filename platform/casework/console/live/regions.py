"""The parts of a page that change. Each is drawn by one template, for the first response and for the socket alike."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString

from core.jsontext import JsonObject

Context = Mapping[str, Any]
LOG_WINDOW = 100


@dataclass(frozen=True)
class Seen:
    """What one browser has of one region. It sends the mark back when it reconnects."""

    mark: str = ""
    version: object = None


class Region(Protocol):
    def draw(self, name: str, context: Context) -> SafeString: ...

    def since(self, seen: Seen, context: Context) -> tuple[Seen, JsonObject | None]:
        """What the browser has after the update, and the update, if it needs one."""


def _each(template: str, context: Context, name: str, items: Iterable[object]) -> list[SafeString]:
    return [render_to_string(template, {**context, name: item}) for item in items]


@dataclass(frozen=True)
class Block:
    """Patched in place when its HTML changes. With a `version`, it is not even drawn until that changes."""

    template: str
    version: object = None

    def _render(self, context: Context) -> tuple[str, SafeString]:
        html = render_to_string(self.template, context)
        return hashlib.blake2b(html.encode(), digest_size=8).hexdigest(), html

    def draw(self, name: str, context: Context) -> SafeString:
        return format_html(
            '<div data-region="{}" data-kind="block" data-mark="{}">{}</div>', name, *self._render(context)
        )

    def since(self, seen: Seen, context: Context) -> tuple[Seen, JsonObject | None]:
        if self.version is not None and self.version == seen.version:
            return seen, None
        mark, html = self._render(context)
        return Seen(mark, self.version), None if mark == seen.mark else {"mark": mark, "html": html}


@dataclass(frozen=True)
class Log:
    """Entries numbered from 1, which only ever grow at the end. The mark is the last number shown."""

    template: str
    latest: int
    # Reads the entries after the first number, up to and including the second.
    read: Callable[[int, int], Iterable[object]]
    # Set while the viewer looks at an earlier stretch, which nothing is added to.
    until: int | None = None

    def draw(self, name: str, context: Context) -> SafeString:
        last = min(self.latest, self.until or self.latest)
        earlier = max(0, last - LOG_WINDOW)
        entries = _each(self.template, context, "entry", self.read(earlier, last))
        window = {"name": name, "entries": entries, "earlier": earlier, "last": last, "paused": bool(self.until)}
        later = last + LOG_WINDOW if last + LOG_WINDOW < self.latest else None
        return render_to_string("components/log.html", window | {"later": later})

    def since(self, seen: Seen, context: Context) -> tuple[Seen, JsonObject | None]:
        after = int(seen.mark) if re.fullmatch("[0-9]{1,9}", seen.mark) else 0
        if self.until or after >= self.latest:
            return seen, None
        last = min(self.latest, after + LOG_WINDOW)
        html = "".join(_each(self.template, context, "entry", self.read(after, last)))
        return Seen(str(last)), {"mark": str(last), "html": html, "more": last < self.latest}


@dataclass(frozen=True)
class Rows:
    """A list that rows enter and leave. Each row is a dict with an `id`, drawn again when the dict changes."""

    template: str
    listed: Sequence[JsonObject]
    # Rows that have left the list but are still on the viewer's screen.
    held: Sequence[JsonObject] = field(default=())

    def draw(self, name: str, context: Context) -> SafeString:
        rows = SafeString("".join(_each(self.template, context, "row", self.listed)))
        return format_html('<ul class="rows" data-region="{}" data-kind="rows">{}</ul>', name, rows)

    def since(self, seen: Seen, context: Context) -> tuple[Seen, JsonObject | None]:
        order = [str(row["id"]) for row in self.listed]
        rows = {str(row["id"]): row for row in (*self.listed, *self.held)}
        if seen.version == (order, rows):
            return seen, None
        sent = seen.version[1] if isinstance(seen.version, tuple) else {}
        changed = {key: row for key, row in rows.items() if sent.get(key) != row}
        html = dict(zip(changed, _each(self.template, context, "row", changed.values()), strict=True))
        return Seen(version=(order, rows)), {"order": order, "changed": html, "gone": list(sent.keys() - rows.keys())}
