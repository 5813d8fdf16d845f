"""What a run may ask of the engine, whichever kind of agent it belongs to."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from core import limits
from core.validation import STORABLE, Input, Note, Slug
from queues.attachments.choosing import PassedOn
from queues.data import Data
from queues.new_cases import NewCase
from queues.signals import WakeOn
from queues.working_time import When


class ChildCase(NewCase):
    # May be left out by an agent that adds to only one queue.
    queue: Slug | None = None
    attachments: PassedOn | None = None


class Update(Input):
    data: Data | None = None
    unset: list[Annotated[str, STORABLE]] | None = None
    note: Note | None = None
    add: Annotated[list[ChildCase], Field(max_length=limits.BATCH)] | None = None


_BELONGS_TO = {"until": "postpone", "wake_on": "postpone", "to": "handover", "cause": "fail"}


class Ending(Update):
    ending: Literal["complete", "fail", "postpone", "handover"]
    reason: Note | None = Field(None, validate_default=True)
    until: When | None = Field(None, validate_default=True)
    wake_on: WakeOn | None = None
    to: Slug | None = Field(None, validate_default=True)
    # A few rejected credentials in a row pause the agent. The second flags a case or input for a person to look at.
    # The last two are for a worker's own loop, when its handler raised or returned no ending.
    cause: Literal["credential", "manual_review", "handler_error", "no_ending"] | None = None

    @field_validator("reason")
    @classmethod
    def _failing_needs_a_reason(cls, reason: str | None, info: ValidationInfo) -> str | None:
        if info.data.get("ending") == "fail" and not (reason and reason.strip()):
            raise ValueError("Failing needs a reason that a person can act on.")
        return reason

    @field_validator("until", "wake_on", "to", "cause")
    @classmethod
    def _fits_the_ending(cls, value: object, info: ValidationInfo) -> object:
        ending, owner = info.data.get("ending"), _BELONGS_TO[info.field_name or ""]
        if value is None and ending == owner and info.field_name in ("until", "to"):
            raise ValueError(f"A {owner} needs this.")
        if value is not None and ending not in (owner, None):
            raise ValueError(f"Only a {owner} takes this. Remove it, or change the ending.")
        return value
