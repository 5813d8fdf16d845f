"""What was typed to correct a case, read so that nothing changes that was not meant to."""

from collections.abc import Sequence
from typing import Any

from casework.console.editing import Slot
from casework.console.typed_inputs import typed_value
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import listed
from queues.models import Queue
from queues.schemas import fields_of


def typed_field(queue: Queue, field: str, text: str, like: JsonObject) -> JsonObject:
    """Where the queue's schema is silent, the value takes the type that the field has in `like`."""
    if not field:
        if text:
            raise Invalid.field("field", "Name the field that this value is for.")
        return {}
    current: Any = like.get(field)
    if current is None or any(each.name == field for each in fields_of(queue.schema)):
        return {field: typed_value(queue, field, text)}
    if isinstance(current, dict | list):
        raise Invalid.field("field", "This field holds several values, which one text would replace.")
    try:
        return {field: Slot((field,), current, {}, fixed=False, text=text).read()}
    except ValueError as error:
        raise Invalid.field("value", "Write true or false." if isinstance(current, bool) else str(error)) from None


def label_changes(before: Sequence[str], text: str) -> JsonObject:
    """A label may itself hold commas. It stays while all its parts do."""
    typed = listed(text)
    kept = [label for label in before if set(listed(label)) <= set(typed)]
    known = {part for label in kept for part in listed(label)}
    return {
        "add_labels": [label for label in typed if label not in known],
        "remove_labels": [label for label in before if label not in kept],
    }
