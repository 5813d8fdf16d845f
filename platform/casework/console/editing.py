"""Data as inputs, one for each plain value at any depth. What is left alone stays exactly as it was."""

import copy
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any

from casework.console.forms import fingerprint
from casework.console.values import Path
from core import jsontext
from core.errors import Invalid, Problem
from core.jsontext import JsonObject
from core.validation import spell_path

MOST_INPUTS = 200
MOST_REFERENCES = 8
LINE_CHARS = 70
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")


def _as_typed(value: Any) -> str:
    """Browsers rewrite every line break, so all of them count as the same."""
    if isinstance(value, str):
        return re.sub("\r\n?", "\n", value)
    return "" if value is None else jsontext.dumps(value)


@dataclass
class Slot:
    path: Path
    value: Any
    # What the tool's schema says of it, if anything.
    schema: JsonObject
    fixed: bool
    text: str = ""
    errors: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return "field-" + fingerprint(self.path)

    @property
    def label(self) -> str:
        return " › ".join(str(step + 1 if isinstance(step, int) else step) for step in self.path)

    @property
    def types(self) -> list[Any]:
        stated = self.schema.get("type", [])
        return stated if isinstance(stated, list) else [stated]

    @property
    def kind(self) -> str:
        stated = ["number" if each == "integer" else each for each in self.types if each != "null"]
        kinds = ((bool, "boolean"), (int, "number"), (Decimal, "number"), (str, "string"))
        current = next((kind for type_, kind in kinds if isinstance(self.value, type_)), None)
        return str(stated[0]) if stated and current not in stated else current or "string"

    @property
    def _options(self) -> dict[str, Any]:
        listed = self.schema.get("enum", [True, False] if self.kind == "boolean" else None)
        if not isinstance(listed, list) or any(isinstance(each, dict | list) for each in listed):
            return {}
        return {_as_typed(each): each for each in (*listed, self.value)}

    @property
    def choices(self) -> list[tuple[str, str]]:
        options = self._options.items()
        return [(text, ("Yes" if each else "No") if isinstance(each, bool) else text) for text, each in options]

    @property
    def is_long(self) -> bool:
        return any("\n" in text or len(text) > LINE_CHARS for text in (self.text, _as_typed(self.value)))

    def read(self) -> Any:
        if self.text in self._options:
            return self._options[self.text]
        if self.kind == "string":
            # With neither a value nor a schema to go by, a plain number is taken for one. 007 stays text.
            is_number = self.value is None and not self.types and _PLAIN_NUMBER.fullmatch(self.text)
            return jsontext.loads(self.text) if is_number else self.text
        if not self.text.strip() and ("null" in self.types or not self.types):
            return None
        with suppress(ValueError):
            number = jsontext.read_untrusted(self.text.encode())
            if self.kind == "number" and isinstance(number, int | Decimal) and not isinstance(number, bool):
                return number
        raise ValueError("Write a number, such as 1250 or 10.50." if self.kind == "number" else "Choose from the list.")


class Editor:
    def __init__(
        self,
        data: JsonObject,
        posted: Mapping[str, Any],
        schema: JsonObject | None = None,
        fixed: Collection[str] = (),
        prefix: str = "arguments",
    ) -> None:
        """`prefix` is what refusals call the data."""
        self.prefix = prefix
        self.data, self.root, self.fixed = data, schema or {}, fixed
        slots = list(islice(self._slots(data, self.root, ()), MOST_INPUTS + 1))
        self.slots, self.is_partial = slots[:MOST_INPUTS], len(slots) > MOST_INPUTS
        for slot in self.slots:
            slot.text = _as_typed(slot.value if slot.fixed else posted.get(slot.name, slot.value))

    def _plain(self, schema: Any) -> JsonObject:
        """With references followed, and "this or null" read as this. A stranger wrote it: it may be anything."""
        nullable = False
        for _ in range(MOST_REFERENCES):
            if not isinstance(schema, dict):
                break
            forms = schema.get("anyOf") or schema.get("oneOf")
            if isinstance(reference := schema.get("$ref"), str):
                schema = self.root
                for step in reference.split("/")[1:]:
                    schema = schema.get(step) if isinstance(schema, dict) else None
            elif isinstance(forms, list):
                others = [form for form in forms if form != {"type": "null"}]
                nullable, schema = len(others) < len(forms), others[0] if len(others) == 1 else None
            else:
                return schema | {"type": [schema["type"], "null"]} if nullable and "type" in schema else schema
        return {}

    def _slots(self, value: Any, schema: Any, path: Path) -> Iterator[Slot]:
        schema = self._plain(schema)
        if isinstance(value, list):
            for place, inner in enumerate(value):
                yield from self._slots(inner, schema.get("items"), (*path, place))
        elif isinstance(value, dict):
            known = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
            # What the tool takes and the call left out is offered blank.
            for name in value | known:
                yield from self._slots(value.get(name), known.get(name), (*path, name))
        elif (slot := Slot(path, value, schema, path[0] in self.fixed)).kind not in ("object", "array"):
            yield slot

    def changes(self) -> JsonObject:
        """The top-level fields in which something was typed over."""
        changed: JsonObject = {}
        faults = {}
        for slot in self.slots:
            if slot.text == _as_typed(slot.value):
                continue
            if (top := str(slot.path[0])) not in changed:
                changed[top] = copy.deepcopy(self.data.get(top))
            holder: Any = changed
            for step in slot.path[:-1]:
                holder = holder[step]
            try:
                holder[slot.path[-1]] = slot.read()
            except ValueError as error:
                faults[spell_path((self.prefix, *slot.path))] = [str(error)]
        if faults:
            raise Invalid(faults)
        return changed

    @contextmanager
    def showing_faults(self) -> Iterator[None]:
        """Put each fault in the data beside its input. The rest go on to the form."""
        try:
            yield
        except Invalid as refusal:
            for slot in self.slots:
                slot.errors = refusal.errors.get(spell_path((self.prefix, *slot.path)), [])
            if any(slot.errors for slot in self.slots):
                raise Problem("Nothing was sent. Check the marked fields.") from None
            if any(name.startswith(f"{self.prefix}.") for name in refusal.errors):
                raise Problem(refusal.detail.replace(f"{self.prefix}.", "")) from None
            raise
