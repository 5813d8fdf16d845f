"""A new case's fields, as inputs of the types that its queue's schema gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from casework.console.editing import Slot
from core import jsontext
from core.errors import Invalid
from core.jsontext import JsonObject
from queues.models import Queue
from queues.schemas import Field, fields_of
from queues.schemas.fields import SCHEMA_OF

_HTML_TYPES = {"date": "date", "datetime": "datetime-local"}


def zone_named(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC


@dataclass
class TypedInput:
    field: Field
    slot: Slot

    @property
    def html_type(self) -> str:
        return _HTML_TYPES.get(self.field.type, "text")

    def read(self, zone: tzinfo) -> Any:
        """Raises ValueError with a sentence."""
        text = self.slot.text
        if self.field.type == "datetime" and not self.field.choices:
            try:
                time = datetime.fromisoformat(text)
            except ValueError:
                return text
            return time.replace(tzinfo=time.tzinfo or zone).isoformat()
        if self.field.type == "other" and not self.field.choices and text.lstrip()[:1] in ("[", "{"):
            try:
                return jsontext.read_untrusted(text.encode(), unique_names=True)
            except ValueError as error:
                raise ValueError(f"This is not valid JSON. {error}") from None
        return self.slot.read()


def typed_inputs(schema: JsonObject | None, posted: Mapping[str, Any]) -> list[TypedInput]:
    inputs = []
    for field in fields_of(schema):
        says = SCHEMA_OF.get(field.type, {}) | ({"enum": list(field.choices)} if field.choices else {})
        slot = Slot((field.name,), None, says, fixed=False)
        slot.text = posted.get(slot.name, "").replace("\r\n", "\n")
        inputs.append(TypedInput(field, slot))
    return inputs


def typed_value(queue: Queue, field: str, text: str) -> Any:
    """One value that was typed beside its field's name. It stays text unless the queue's schema says otherwise."""
    for each in typed_inputs(queue.schema, {}):
        if each.field.name == field:
            each.slot.text = text
            try:
                return each.read(zone_named(queue.workspace.time_zone))
            except ValueError as error:
                raise Invalid.field("value", str(error)) from None
    return text
