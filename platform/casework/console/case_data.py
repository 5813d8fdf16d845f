"""A case's data as its queue's schema labels and orders it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString

from casework.console.editing import Editor, Slot
from casework.console.values import ROOMS, Drawing, Path
from core.errors import Invalid
from core.jsontext import JsonObject
from queues.schemas import fields_of


def _labels(schema: JsonObject | None) -> dict[Any, str]:
    return {field.name: field.title for field in fields_of(schema)}


def _ordered(data: JsonObject, labels: Mapping[str, str]) -> JsonObject:
    return {name: data[name] for name in labels if name in data} | data


class _Labelled(Drawing):
    def __init__(self, url: str, labels: Mapping[Any, str]) -> None:
        super().__init__(ROOMS["page"], url)
        self.labels = labels

    def _entry(self, name: str | int, value: Any, path: Path, columns: list[str], depth: int) -> SafeString:
        return super()._entry(self.labels.get(name, name) if len(path) == 1 else name, value, path, columns, depth)


def draw_data(data: JsonObject, schema: JsonObject | None, url: str) -> SafeString:
    labels = _labels(schema)
    # The page at `url` goes on from where this one stops, in the stored order.
    fits = len(data) <= ROOMS["page"].entries
    return _Labelled(url, labels).draw(_ordered(data, labels) if fits else data, ())


@dataclass
class _LabelledSlot(Slot):
    title: str = ""

    @property
    def label(self) -> str:
        return self.title + super().label.removeprefix(str(self.path[0]))


class CaseEditor(Editor):
    def __init__(self, data: JsonObject, posted: Mapping[str, Any], schema: JsonObject | None) -> None:
        labels = _labels(schema)
        super().__init__(data, posted, schema)
        places = {name: place for place, name in enumerate(labels)}
        self.slots = [
            _LabelledSlot(**vars(slot), title=labels.get(slot.path[0], str(slot.path[0])))
            for slot in sorted(self.slots, key=lambda slot: places.get(slot.path[0], len(places)))
        ]

    @contextmanager
    def showing_faults(self) -> Iterator[None]:
        """The editor knows faults by the paths of a tool's arguments."""
        with super().showing_faults():
            try:
                yield
            except Invalid as refusal:
                errors = {re.sub(r"^data\.", "arguments.", path): each for path, each in refusal.errors.items()}
                raise Invalid(errors, code=refusal.code) from None
