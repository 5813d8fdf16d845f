"""What a person says about a trigger: the same in the API, the process file and the form. It holds no secret."""

from collections import defaultdict
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

from agents.connections.fields import Line
from agents.engine.signaling import Signal
from agents.expressions.compiling import ExpressionError, compiled
from agents.expressions.templates import template_faults
from agents.grants import Condition
from agents.specs import Template
from casework.triggers.timing import Timing
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import Duration, Input, Name, Slug, parse, spell_path
from queues.data import check_data
from queues.new_cases import NewCase

SHORTEST_INTERVAL, LONGEST_INTERVAL = timedelta(seconds=5), timedelta(days=1)


def _fields_or_expression(data: object) -> object:
    if not isinstance(data, dict) and not (isinstance(data, str) and data.startswith("{{")):
        raise ValueError('Give named fields, or one expression that gives them, such as "{{ body.order }}".')
    check_data(data if isinstance(data, dict) else {"data": data})
    return data


def _check_interval(interval: timedelta) -> timedelta:
    if not SHORTEST_INTERVAL <= interval <= LONGEST_INTERVAL:
        raise ValueError("Use a time from 5s to 1d.")
    return interval


DataTemplate = Annotated[Any, PlainValidator(_fields_or_expression), WithJsonSchema({"type": ["object", "string"]})]


class AddCase(Input):
    queue: Slug
    title: Template | None = None
    data: DataTemplate | None = None
    key: Template | None = None
    priority: Template | None = None
    labels: list[Template] | None = Field(None, max_length=limits.LABELS)
    due_at: Template | None = None
    correlation_id: Template | None = None


class StartRun(Input):
    agent: Slug
    message: Template | None = None
    title: Template | None = None
    data: DataTemplate | None = None
    key: Template | None = None


class SendSignal(Input):
    queue: Slug
    key: Template | None = None
    case: Template | None = None
    name: Template
    data: DataTemplate | None = None


Effect = AddCase | StartRun | SendSignal
EFFECTS = ("add", "run", "signal")


class _Trigger(Input):
    kind: str
    name: Name | None = None
    # Left out, a new trigger is on and an old one stays as it was switched.
    enabled: bool | None = None

    @property
    def effects(self) -> dict[str, Effect]:
        return {name: effect for name in EFFECTS if (effect := getattr(self, name, None))}

    @property
    def effect(self) -> tuple[str, Effect]:
        return next(iter(self.effects.items()))

    def stored(self) -> JsonObject:
        # Not by pydantic's `exclude_none`, so that data stays exactly as it is, nulls and digits too.
        fields = self.model_dump(exclude={"enabled", *EFFECTS}, exclude_none=True)
        name, effect = self.effect
        return fields | {name: {field: value for field, value in effect if value is not None}}

    def check(self) -> None:
        """Refuse fields that do not fit together, and expressions that do not compile."""
        offered = [name for name in EFFECTS if name in type(self).model_fields]
        if len(self.effects) != 1:
            raise Invalid.field(offered[0], f"Give exactly one of {', '.join(offered)}.")
        faults = defaultdict(list)
        for path, fault in template_faults(self.stored(), self.kind, ()):
            if path[0] in (*EFFECTS, "delivery_id"):
                faults[spell_path(path)].append(fault)
        if when := getattr(self, "when", None):
            try:
                compiled(when, self.kind).check_is_condition()
            except ExpressionError as error:
                faults["when"].append(str(error))
        if faults:
            raise Invalid(faults)
        # What holds no expression can be checked now, and not only when something arrives.
        name, effect = self.effect
        schema, blank = (Signal, {"name": "any"}) if name == "signal" else (NewCase, {"title": "Any"})
        fixed = {field: value for field, value in effect if field in schema.model_fields and "{{" not in str(value)}
        parse(schema, blank | {field: value for field, value in fixed.items() if value is not None}, at=(name,))


class Schedule(Timing, _Trigger):
    kind: Literal["schedule"]
    run: StartRun


class Webhook(_Trigger):
    kind: Literal["webhook"]
    auth: Literal["token", "standard", "github"] = "token"
    when: Condition | None = None
    delivery_id: Template | None = None
    add: AddCase | None = None
    run: StartRun | None = None
    signal: SendSignal | None = None

    def check(self) -> None:
        super().check()
        if self.signal and bool(self.signal.key) == bool(self.signal.case):
            raise Invalid.field("signal.key", 'Give either the case\'s "key", or its id as "case".')


class Email(_Trigger):
    kind: Literal["email"]
    connection: Slug
    folder: Line = "INBOX"
    check_every: Annotated[Duration, AfterValidator(_check_interval)] = timedelta(seconds=15)
    when: Condition | None = None
    include_automatic: bool = False
    add: AddCase | None = None
    run: StartRun | None = None


TriggerSpec = Schedule | Webhook | Email
KINDS: dict[str, type[TriggerSpec]] = {"schedule": Schedule, "webhook": Webhook, "email": Email}


class _Kind(Input):
    model_config = ConfigDict(extra="ignore")

    kind: Literal["schedule", "webhook", "email"]


def parse_trigger(body: Any) -> TriggerSpec:
    kind = parse(_Kind, body).kind
    if "secret" in body:
        raise Invalid.field("secret", "A set-up holds no secret. Set it on the trigger's page, or by its own call.")
    # YAML reads an unquoted "!has(x)" as nothing, which would let everything through.
    if "when" in body and body["when"] is None:
        raise Invalid.field("when", "This is empty. Write a condition, or remove it to take everything.")
    return parse(KINDS[kind], body)
