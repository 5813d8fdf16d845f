"""Every way to narrow a queue's cases. A filter is flat text, so that a URL, a saved view and a body all hold it."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from django.db.models import DecimalField, F, Func, Q, QuerySet, TextField, Value
from django.db.models.functions import Collate, Left
from django.db.models.lookups import Exact, GreaterThanOrEqual, IExact, LessThanOrEqual
from pydantic import ConfigDict, Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from agents.models import Agent
from core import limits
from core.clock import Now
from core.validation import STORABLE, Input, Name, Note, Slug, parse_time
from queues.finding import CaseFilter
from queues.models import DUE, Case, Queue
from queues.new_cases import Key, Label
from queues.priorities import PriorityName
from queues.vocabulary import CLOSED, Priority, Status

PLAIN_NUMBER = r"^(-?[0-9]{1,40}(?:[.][0-9]{1,40})?)$"
FIELD_TESTS = {"data": IExact, "min": GreaterThanOrEqual, "max": LessThanOrEqual}
FIELDS_FILTERED = 20
REASON_CHARS = 200
# A case is at risk in the last quarter of the time that it was given.
AT_RISK_SHARE = 0.25


def _parse_moment(text: object) -> date:
    if isinstance(text, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return parse_time(f"{text}T00:00Z").date()
    return parse_time(text)


Moment = Annotated[
    date,
    PlainValidator(_parse_moment),
    PlainSerializer(lambda moment: moment.isoformat()),
    WithJsonSchema(
        {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}(T.+)?$", "description": "A date, or a time."}
    ),
]
ByField = Annotated[
    dict[Name, Annotated[str, Field(max_length=limits.TITLE_CHARS), STORABLE]], Field(max_length=FIELDS_FILTERED)
]


def reason_pattern(reason: F | Value) -> Func:
    """Reasons that differ only in their numbers are one kind of failure."""
    beginning = Left(reason, REASON_CHARS)
    return Func(beginning, Value("0123456789"), Value(""), function="translate", output_field=TextField())


def due_by(state: Literal["overdue", "at_risk"]) -> Q:
    """Of cases that are open."""
    if state == "overdue":
        return Q(due_at__lte=Now())
    return Q(due_at__gt=Now(), due_at__lte=Now() + (F("due_at") - F("created_at")) * AT_RISK_SHARE)


def _field_test(prefix: str, field: str, wanted: str) -> Q:
    data = Func(F("content__data"), template="%(expressions)s::json", output_field=TextField())
    text = Func(data, Value(field), function="json_object_field_text", output_field=TextField())
    if not re.fullmatch(PLAIN_NUMBER, wanted) or re.match("0[0-9]", wanted):
        # Dates and times in ISO 8601 sort as text.
        return Q(FIELD_TESTS[prefix](text if prefix == "data" else Collate(text, "C"), wanted))
    digits = Func(text, Value(PLAIN_NUMBER), function="substring", output_field=TextField())
    number = Func(digits, template="%(expressions)s::numeric", output_field=DecimalField())
    return Q((Exact if prefix == "data" else FIELD_TESTS[prefix])(number, Value(Decimal(wanted))))


class Flat(Input):
    """Takes `data.FIELD`, `min.FIELD` and `max.FIELD` as fields of their own."""

    model_config = ConfigDict(json_schema_extra={"patternProperties": {r"^(data|min|max)\..+$": {"type": "string"}}})

    data: ByField = {}
    min: ByField = {}
    max: ByField = {}

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        gathered = {name: value for name, value in given.items() if not names_a_field(name)}
        for name in filter(names_a_field, given):
            prefix, _, field = name.partition(".")
            if isinstance(fields := gathered.setdefault(prefix, {}), dict):
                gathered[prefix] = fields | {field: given[name]}
        return gathered


def names_a_field(name: str) -> bool:
    return "." in name and name.partition(".")[0] in FIELD_TESTS


class Filter(Flat, CaseFilter):
    label: Label | None = None
    priority: PriorityName | None = None
    agent: Slug | None = None
    # "none" finds the cases that their agent chose to fail.
    cause: Slug | None = None
    reason: Note | None = None
    due: Literal["overdue", "at_risk"] | None = None
    correlation_id: Key | None = None
    # A date alone stands for that whole day, in the workspace's time zone.
    created_from: Moment | None = None
    created_to: Moment | None = None
    closed_from: Moment | None = None
    closed_to: Moment | None = None

    def flat(self) -> dict[str, str]:
        given = self.model_dump(mode="json", exclude_defaults=True, include=set(Filter.model_fields))
        fields = {f"{prefix}.{name}": value for prefix in FIELD_TESTS for name, value in given.pop(prefix, {}).items()}
        return given | fields

    def statuses(self) -> Sequence[Status]:
        possible = super().statuses()
        if self.cause:
            possible = [status for status in possible if status == Status.FAILED]
        if self.due:
            possible = [status for status in possible if status not in CLOSED]
        return possible

    def narrow(self, cases: QuerySet[Case], queue: Queue) -> QuerySet[Case]:
        return super().narrow(cases, queue).filter(*self._conditions(queue))

    def _conditions(self, queue: Queue) -> Iterator[Q]:
        if self.label:
            yield Q(content__labels__contains=[self.label]) & ~Q(content__labels=[])
        if self.priority:
            yield Q(priority=Priority[self.priority.upper()])
        if self.agent:
            agents = Agent.objects.filter(workspace_id=queue.workspace_id, slug=self.agent)
            yield Q(agent_id__in=list(agents.values_list("id", flat=True)))
        if self.cause:
            yield Q(cause=None if self.cause == "none" else self.cause)
        if self.reason:
            yield Q(Exact(reason_pattern(F("reason")), reason_pattern(Value(self.reason))))
        if self.due:
            yield DUE & due_by(self.due)
        if self.correlation_id:
            yield Q(content__correlation_id=self.correlation_id)
        for event in ("created", "closed"):
            for side, lookup, of_day in (("from", "gte", time.min), ("to", "lte", time.max)):
                if moment := getattr(self, f"{event}_{side}"):
                    if not isinstance(moment, datetime):
                        moment = datetime.combine(moment, of_day, ZoneInfo(queue.workspace.time_zone))
                    yield Q((f"{event}_at__{lookup}", moment))
        for prefix in FIELD_TESTS:
            yield from (_field_test(prefix, field, wanted) for field, wanted in getattr(self, prefix).items())
