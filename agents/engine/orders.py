"""What a run may ask of the engine, whichever kind of agent it belongs to."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field, PlainValidator, ValidationInfo, field_validator

from core import durations, limits
from core.validation import AS_STRING, STORABLE, Input, Note, Slug, parse_time
from queues.data import Data
from queues.new_cases import NewCase


def parse_until(value: object) -> datetime | timedelta:
    if isinstance(value, timedelta):
        return value
    if isinstance(value, datetime) or (isinstance(value, str) and value[4:5] == "-"):
        return parse_time(value)
    if isinstance(value, str) and durations.PATTERN.fullmatch(value):
        return durations.parse(value)
    raise ValueError(f"Write a duration, such as {durations.EXAMPLES}, or a time, such as 2030-01-31T09:00:00Z.")


Until = Annotated[datetime | timedelta, PlainValidator(parse_until), AS_STRING]


class ChildCase(NewCase):
    # May be left out by an agent that adds to only one queue.
    queue: Slug | None = None


class Update(Input):
    data: Data | None = None
    unset: list[Annotated[str, STORABLE]] | None = None
    note: Note | None = None
    add: Annotated[list[ChildCase], Field(max_length=limits.BATCH)] | None = None


_BELONGS_TO = {"until": "postpone", "to": "handover", "cause": "fail"}


class Ending(Update):
    ending: Literal["complete", "fail", "postpone", "handover"]
    reason: Note | None = Field(None, validate_default=True)
    until: Until | None = Field(None, validate_default=True)
    to: Slug | None = Field(None, validate_default=True)
    # Lets a worker say that a service rejected its credential, so that a few in a row pause the agent.
    cause: Literal["credential"] | None = None

    @field_validator("reason")
    @classmethod
    def _failing_needs_a_reason(cls, reason: str | None, info: ValidationInfo) -> str | None:
        if info.data.get("ending") == "fail" and not (reason and reason.strip()):
            raise ValueError("Failing needs a reason that a person can act on.")
        return reason

    @field_validator("until", "to", "cause")
    @classmethod
    def _fits_the_ending(cls, value: object, info: ValidationInfo) -> object:
        ending, owner = info.data.get("ending"), _BELONGS_TO[info.field_name or ""]
        if value is None and ending == owner != "fail":
            raise ValueError(f"A {owner} needs this.")
        if value is not None and ending not in (owner, None):
            raise ValueError(f"Only a {owner} takes this. Remove it, or change the ending.")
        return value
