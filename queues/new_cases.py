import hashlib
from typing import Annotated
from uuid import UUID

from pydantic import Field, ValidationInfo, field_validator

from core import jsontext, limits
from core.jsontext import JsonObject
from core.validation import FILLED, Input
from queues.data import Data
from queues.priorities import PriorityName
from queues.working_time import When

Key = Annotated[str, Field(max_length=limits.KEY_CHARS), FILLED]
Label = Annotated[str, Field(max_length=limits.LABEL_CHARS), FILLED]


class NewCase(Input):
    title: Annotated[str, Field(max_length=limits.TITLE_CHARS), FILLED]
    data: Data = Field(default_factory=dict)
    key: Key | None = None
    priority: PriorityName = "normal"
    labels: list[Label] = Field(default_factory=list, max_length=limits.LABELS)
    due_at: When | None = None
    correlation_id: Key | None = None

    @field_validator("data", "priority", "labels", mode="before")
    @classmethod
    def _null_is_left_out(cls, value: object, info: ValidationInfo) -> object:
        return (
            cls.model_fields[info.field_name or ""].get_default(call_default_factory=True) if value is None else value
        )


def _digest(content: bytes) -> UUID:
    return UUID(bytes=hashlib.blake2b(content, digest_size=16).digest())


def key_digest(queue_id: UUID, key: str) -> UUID:
    return _digest(queue_id.bytes + key.encode())


def data_digest(data: JsonObject) -> UUID:
    """Equal for data that differs only in the order of its fields."""
    return _digest(jsontext.encode_sorted(data))
