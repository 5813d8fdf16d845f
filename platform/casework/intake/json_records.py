"""The objects of a JSON or JSON Lines file, one at a time, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from casework.intake.csv_rows import read_lines
from casework.intake.rows import REJECTED_LINE, REJECTED_REASON, REJECTED_TEXT, Record, too_large
from core import jsontext, limits
from core.errors import Invalid

BLOCK = 64 * 1024
# Lists that go by these names are the file's rows, whatever else the object around them says.
USUAL_LISTS = {"cases", "data", "items", "records", "results", "rows", "value"}

_SPACE = re.compile(r"\s*")
# It only finds where a value ends. `jsontext` then reads it, as it does all other JSON.
_find_end = json.JSONDecoder(parse_int=len, parse_float=len, strict=False).raw_decode


def _record(line: int, text: str) -> Record:
    try:
        values = jsontext.read_untrusted(text.encode(), unique_names=True)
    except ValueError as error:
        fault = f"This is not valid JSON. {error}"
    else:
        if not isinstance(values, dict):
            fault = 'This is not an object, such as {"title": "Lost card"}.'
        elif text.count("{") + text.count("[") > limits.NESTING and _is_deeper(values, 2 * limits.NESTING):
            fault = f"Nest data at most {limits.NESTING} levels deep."
        else:
            values.pop(REJECTED_LINE, None)
            values.pop(REJECTED_REASON, None)
            if list(values) != [REJECTED_TEXT]:
                return Record(line, values)
            return Record(line, values, f'Put the mended object in place of this line, with no "{REJECTED_TEXT}".')
    return Record(line, {REJECTED_TEXT: text.strip()}, fault)


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(each, levels - 1) for each in inner)


def _too_long() -> Invalid:
    return too_large(f"{limits.IMPORT_ROW_CHARS:,} characters in one object")


def line_records(text: IO[str]) -> Iterator[Record]:
    for number, line in enumerate(read_lines(text), 1):
        if len(line) > limits.IMPORT_ROW_CHARS:
            raise _too_long()
        if not line.isspace():
            yield _record(number, line)


class Document:
    """A window on a JSON file, which moves from the top to the end."""

    def __init__(self, text: IO[str]) -> None:
        text.seek(0)
        self.text, self.window, self.at, self.line = text, "", 0, 1

    def records(self, list_name: str | None) -> Iterator[Record]:
        """Those in the named list of the outer object, or else in the outer list, or else the outer objects."""
        while start := self._peek():
            if list_name is not None:
                for name in self._members():
                    if self._peek() == "[":
                        yield from (_record(*item) for item in self._items() if name == list_name)
                    else:
                        self._value()
            elif start == "[":
                yield from (_record(*item) for item in self._items())
            elif start == "{":
                yield _record(*self._value())
            else:
                raise self._malformed("Expecting the end of the file")

    def outline(self) -> dict[str, bool]:
        """The members of the outer object, and whether each is a list of objects."""
        members: dict[str, bool] = {}
        for name in self._members() if self._peek() == "{" else ():
            if self._peek() == "[":
                members[name] = sum(text[0] == "{" for _, text in self._items()) > 0
            else:
                members[name] = False
                self._value()
            if len(members) > limits.IMPORT_COLUMNS:
                raise too_large(f"{limits.IMPORT_COLUMNS:,} fields in its outer object")
        # Several objects, one after the other, are the rows themselves.
        return {} if self._peek() else members

    def _members(self) -> Iterator[str]:
        """Each name. The caller reads its value."""
        for _ in self._each("{", "}"):
            if self._peek() != '"':
                raise self._malformed("Expecting a name in double quotes")
            name = json.loads(self._value()[1], strict=False)
            self._expect(":")
            yield name

    def _items(self) -> Iterator[tuple[int, str]]:
        return (self._value() for _ in self._each("[", "]"))

    def _each(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _value(self) -> tuple[int, str]:
        self._peek()
        while True:
            try:
                end = _find_end(self.window, self.at)[1]
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self.window) - 10
                if not (cut_off and self._widen()):
                    self._move(error.pos)
                    raise self._malformed(error.msg.removesuffix(" at").removesuffix(" starting")) from None
            except RecursionError:
                raise self._malformed("It is nested too deeply") from None
            else:
                # A number near the window's edge may go on beyond it.
                if end < len(self.window) - 3 or not self._widen():
                    found = self.line, self.window[self.at : end]
                    self._move(end)
                    return found

    def _peek(self) -> str:
        while True:
            self._move(_SPACE.match(self.window, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.window) or not self._widen():
                return self.window[self.at : self.at + 1]

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._malformed(f"Expecting '{mark}'" if self._peek() else "The file ends too soon")
        self.at += 1

    def _move(self, to: int) -> None:
        self.line += self.window.count("\n", self.at, to)
        self.at = to

    def _widen(self) -> bool:
        """False at the end of the file, with the window left as it was."""
        if (held := len(self.window) - self.at) > limits.IMPORT_ROW_CHARS:
            raise _too_long()
        if more := self.text.read(max(BLOCK, held)):
            self.window, self.at = self.window[self.at :] + more, 0
        return bool(more)

    def _malformed(self, fault: str) -> Invalid:
        return Invalid.field("file", f"Line {self.line:,} is not valid JSON. {fault}.", code="malformed_json")
