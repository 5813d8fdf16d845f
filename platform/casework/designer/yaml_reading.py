"""YAML or JSON as plain JSON values, with the line of each.

Built from the parser's events, so that `no`, `007`, `1:30` and dates stay text, `10.50` keeps its digits, a repeated
name is refused, and nesting and aliases are bounded while reading.
"""

import json
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import yaml

from core import jsontext, limits
from core.validation import UNSTORABLE, Path

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,200})(\.[0-9]+)?([eE][-+]?[0-9]{1,4})?")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
DEEPEST = limits.NESTING + 8
SYNTAX_MENDS = {
    "mapping values are not allowed": 'Put text that holds ": " in quotes, or check the indentation.',
    "cannot start any token": 'Indent with spaces, not tabs, and put text that starts with "@", "%" or "`" in quotes.',
    "end of stream": "Close the quote that opens here.",
}


class Unreadable(Exception):
    def __init__(self, line: int, message: str, path: Path = ()) -> None:
        super().__init__(message)
        self.line, self.path = line, path


class Document:
    def __init__(self, source: bytes) -> None:
        self.lines: dict[Path, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._source = source = _json_as_yaml(source)
        try:
            self.value = self._read(source)
        except yaml.MarkedYAMLError as error:
            raise _explain(error) from None
        except yaml.reader.ReaderError as error:
            line = source[: error.position].count(b"\n") + 1
            raise Unreadable(
                line, f"Save the file as UTF-8 text, with no control characters ({error.reason})."
            ) from None

    def line_of(self, path: Path) -> int:
        """For something that is missing, the line of what should hold it."""
        return next((self.lines[path[:end]] for end in range(len(path), 0, -1) if path[:end] in self.lines), 1)

    def _read(self, source: bytes) -> Any:
        self._parser = yaml.CSafeLoader(source)
        self._parser.get_event()
        if isinstance(self._parser.get_event(), yaml.StreamEndEvent):
            return None
        value = self._value(())
        self._parser.get_event()
        if not isinstance(event := self._parser.get_event(), yaml.StreamEndEvent):
            raise Unreadable(_line(event), 'A second document starts here. Remove the "---" and join the two.')
        return value

    def _value(self, path: Path) -> Any:
        event = self._parser.get_event()
        line, size_before = _line(event), self._size
        self.lines.setdefault(path, line)
        if len(path) > DEEPEST:
            raise Unreadable(line, f"This is nested more than {DEEPEST} levels deep.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(
                    line, f'There is no anchor "&{event.anchor}". Put text that starts with "*" in quotes.', path
                )
            value, size = self._anchors[event.anchor]
            self._grow(size, line)
            return value
        assert isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent)
        if event.tag is not None:
            raise Unreadable(line, 'Put a value that starts with "!" in quotes, as in "!has(data.paid)".', path)
        # Long text weighs more, or a few aliases of it could fill the memory.
        self._grow(1 + (len(event.value) // 100 if isinstance(event, yaml.ScalarEvent) else 0), line)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, path)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not self._closes(yaml.SequenceEndEvent):
                value.append(self._value((*path, len(value))))
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _mapping(self, path: Path) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merges = False
        while not self._closes(yaml.MappingEndEvent):
            key = self._parser.get_event()
            if not isinstance(key, yaml.ScalarEvent):
                raise Unreadable(
                    _line(key), 'Put a value that starts with "{{" in quotes, as in "{{ data.id }}".', path
                )
            if "\0" in key.value:
                raise Unreadable(_line(key), UNSTORABLE, path)
            here = (*path, key.value)
            if key.value in own:
                raise Unreadable(
                    _line(key), f"This name is on line {self.lines[here]} too. Keep one, or join them.", here
                )
            self.lines[here] = _line(key)
            merges |= key.value == "<<" and not key.style
            is_blank = getattr(self._parser.peek_event(), "value", None) == ""
            own[key.value] = self._value(here)
            if own[key.value] is None and is_blank and not self._colon_follows(key):
                mend = 'Put text or a number that holds a comma in quotes, as in "1,000".'
                raise Unreadable(_line(key), f'"{key.value[:50]}" has no colon after it. {mend}', path)
        merged = own.pop("<<") if merges else []
        inherited: dict[str, Any] = {}
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise Unreadable(self.lines[(*path, "<<")], '"<<" takes the alias of a mapping.', path)
            inherited = base | inherited
        return inherited | own

    @cached_property
    def _text_lines(self) -> list[str]:
        return re.split(
            "\r\n|[\r\n\x85\u2028\u2029]", self._source.decode(json.detect_encoding(self._source), "replace")
        )

    def _colon_follows(self, key: Any) -> bool:
        """In {a: 1,000} YAML sees a second field, named 000, with no value."""
        rest: str = self._text_lines[key.end_mark.line][key.end_mark.column :]
        return rest.lstrip().startswith(":")

    def _closes(self, end: type[yaml.Event]) -> bool:
        return bool(self._parser.check_event(end) and self._parser.get_event())

    def _grow(self, size: int, line: int) -> None:
        self._size += size
        if self._size > limits.PROCESS_FILE_VALUES:
            raise Unreadable(
                line, f"With its aliases, the file has over {limits.PROCESS_FILE_VALUES:,} values. Split it."
            )


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _json_as_yaml(source: bytes) -> bytes:
    """JSON is YAML, except for tabs that indent and emoji written as two escapes."""
    if b"\t" in source or _SURROGATE_ESCAPE.search(source):
        with suppress(ValueError):
            jsontext.read_untrusted(source)
            strings = re.compile(rb'"(?:[^"\\]|\\.)*"')
            return strings.sub(lambda text: jsontext.encode(jsontext.read_untrusted(text[0])), source).replace(
                b"\t", b" "
            )
    return source


def _scalar(event: yaml.ScalarEvent, path: Path) -> Any:
    text = event.value
    if "\0" in text:
        raise Unreadable(_line(event), UNSTORABLE, path)
    if event.style:
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    return jsontext.loads(text) if JSON_NUMBER.fullmatch(text) else text


def _explain(error: yaml.MarkedYAMLError) -> Unreadable:
    problem = error.problem or "it cannot be read"
    mend = next((mend for sign, mend in SYNTAX_MENDS.items() if sign in problem), None)
    if "tag" in (error.context or ""):
        mend = 'Put a value that starts with "!" in quotes, as in "!has(data.paid)".'
    mark = error.context_mark if "end of stream" in problem else error.problem_mark
    opened = f" The part it belongs to starts on line {error.context_mark.line + 1}." if error.context_mark else ""
    mend = mend or f"Check the indentation, brackets and quotes.{opened}"
    return Unreadable(mark.line + 1 if mark else 1, f"This is not valid YAML or JSON: {problem}. {mend}")
