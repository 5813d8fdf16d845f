from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from queues.attachments.storing import FILES_PER_CASE


def _all_or_some(value: object) -> bool | list[str]:
    if isinstance(value, bool):
        return value
    if isinstance(value, list) and len(value) <= FILES_PER_CASE and all(isinstance(each, str) for each in value):
        return value
    raise ValueError(f"Write true for all of this case's attachments, or list up to {FILES_PER_CASE} names or ids.")


# Which of its case's attachments a run gives to a case that it adds.
PassedOn = Annotated[
    bool | list[str],
    PlainValidator(_all_or_some),
    WithJsonSchema({"anyOf": [{"type": "boolean"}, {"type": "array", "items": {"type": "string"}}]}),
]
