"""An agent's set-up, as a process file writes it and a revision stores it."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from agents.grants import Condition, Grant, Policy
from core import durations, limits
from core.validation import FILLED, STORABLE, Duration, Input, Name, Slug
from queues.data import Data
from queues.signals import WakeOn


class Kind(StrEnum):
    RULES = "rules"
    WORKER = "worker"
    MODEL = "model"
    PEOPLE = "people"


DEFAULT_LEASE = {
    Kind.WORKER: timedelta(seconds=60),
    Kind.MODEL: timedelta(seconds=15),
    Kind.RULES: timedelta(seconds=10),
    Kind.PEOPLE: timedelta(minutes=30),
}
DEFAULT_CONCURRENCY = {Kind.WORKER: 10, Kind.MODEL: 5, Kind.RULES: 50, Kind.PEOPLE: 100}
LONGEST_RATE_WINDOW = timedelta(days=31)
DEFAULT_MAX_STEPS = 25
DEFAULT_MAX_TIME = timedelta(minutes=30)
# Casework claims for these itself. The others claim through the web process, when they ask.
DISPATCHED = (Kind.RULES, Kind.MODEL)

Template = Annotated[str, Field(max_length=limits.NOTE_CHARS), FILLED]


class Complete(Input):
    note: Template | None = None


class Fail(Complete):
    reason: Template
    cause: Literal["manual_review"] | None = None


class Postpone(Complete):
    until: Template
    wake_on: WakeOn | None = None
    reason: Template | None = None


class Handover(Complete):
    to: Template


class ToolCall(Input):
    connection: Slug
    tool: Name
    args: Data = {}


class Addition(Input):
    queue: Slug
    # A list. One case is added for each item, which the other fields see as `row`.
    for_each: Template | None = None
    title: Template
    data: Data = {}
    key: Template | None = None
    priority: Template | None = None
    labels: list[Template] = []
    due_at: Template | None = None
    # Whether the new case gets this case's attachments.
    attachments: bool = False


ENDINGS = ("complete", "fail", "postpone", "handover")


class Rule(Input):
    when: Condition | None = None
    call: ToolCall | None = None
    set: Data = {}
    unset: list[Annotated[str, STORABLE]] = []
    add: list[Addition] = Field([], max_length=limits.BATCH)
    complete: Complete | None = None
    fail: Fail | None = None
    postpone: Postpone | None = None
    handover: Handover | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_blanks(cls, rule: Any) -> Any:
        if not isinstance(rule, dict):
            return rule
        # YAML reads an unquoted "!has(x)" or a forgotten condition as nothing, which would match every case.
        if "when" in rule and rule["when"] is None:
            raise ValueError('"when" is empty. Write a condition, or remove "when" to match every case.')
        return {field: {} if field in ENDINGS and value is None else value for field, value in rule.items()}

    @model_validator(mode="after")
    def _has_one_ending(self) -> Self:
        named = [ending for ending in ENDINGS if getattr(self, ending) is not None]
        if not named:
            raise ValueError('This rule has no ending. Add one of "complete: {}", "fail", "postpone" or "handover".')
        if len(named) > 1:
            raise ValueError(f"This rule has {len(named)} endings ({', '.join(named)}). Keep one.")
        return self

    def place(self, addition: Addition | None = None) -> str:
        """Which extra names its templates can read: see `expressions.compiling.PLACES`."""
        extras = [name for name, given in (("call", self.call), ("row", addition and addition.for_each)) if given]
        return " and ".join(extras) or "case"

    @property
    def ending(self) -> str:
        return next(ending for ending in ENDINGS if getattr(self, ending) is not None)


class RateLimit(Input):
    """At most `runs` start within any stretch of `per`."""

    runs: Annotated[int, Field(ge=1, le=1_000_000)]
    per: Duration

    @field_validator("per")
    @classmethod
    def _is_a_window(cls, per: timedelta) -> timedelta:
        if not timedelta() < per <= LONGEST_RATE_WINDOW:
            raise ValueError(f"Use from 1s to {durations.spell(LONGEST_RATE_WINDOW)}.")
        return per


class AgentSpec(Input):
    kind: Annotated[Kind, Field(strict=False)]
    name: Name | None = None
    consumes: list[Slug] = []
    adds_to: list[Slug] = []
    hands_over_to: list[Slug] = []
    concurrency: Annotated[int, Field(ge=1, le=limits.CONCURRENCY)] | None = None
    lease: Duration | None = None
    retries: Annotated[int, Field(ge=0, le=100)] = 0
    rules: list[Rule] = Field([], max_length=limits.RULES)
    connection: Slug | None = None
    procedure: Annotated[str, Field(max_length=limits.PROCEDURE_CHARS), FILLED] | None = None
    documents: list[Slug] = []
    tools: list[Grant] = Field([], max_length=limits.GRANTS)
    # Who gets its questions, and a worker's requests that name nobody.
    asks: Policy | None = None
    complete_when: Condition | None = None
    max_steps: Annotated[int, Field(ge=1, le=1_000)] | None = None
    max_time: Duration | None = None
    team: Slug | None = None
    rate_limit: RateLimit | None = None
    working_hours_only: bool = False
    # Both count the new cases that one run adds.
    max_cases_per_run: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    ask_if_more_than: Annotated[int, Field(ge=0, le=limits.ROWS_ADDED_BY_A_RULE)] | None = None

    @model_validator(mode="after")
    def _fill_defaults(self) -> Self:
        """Defaults are stored, so that a revision keeps its meaning if they change."""
        self.concurrency = self.concurrency or DEFAULT_CONCURRENCY[self.kind]
        self.lease = DEFAULT_LEASE[self.kind] if self.lease is None else self.lease
        if self.kind == Kind.MODEL:
            self.max_steps = self.max_steps or DEFAULT_MAX_STEPS
            self.max_time = DEFAULT_MAX_TIME if self.max_time is None else self.max_time
        return self

    def grant(self, connection: str, tool: str) -> Grant | None:
        return next((each for each in self.tools if (each.connection, each.tool) == (connection, tool)), None)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)
