"""Every way to narrow a queue's cases. A filter is flat text, so that a URL, a saved view and a body all hold it."""

import re
import string
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Case as Choice
from django.db.models import DecimalField, F, Func, Q, Subquery, TextField, Value, When
from django.db.models.functions import Collate, Left, Replace
from django.db.models.lookups import Exact, GreaterThanOrEqual, IExact, LessThanOrEqual, Regex
from pydantic import ConfigDict, Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from agents.models import Agent
from core import clock, limits
from core.validation import STORABLE, Input, Name, Note, Slug, parse_time
from queues.finding import CaseFilter, holding_words
from queues.models import DUE, INHERITED, LABELLED, LONG, Queue
from queues.new_cases import Key, Label
from queues.priorities import PriorityName
from queues.vocabulary import CLOSED, Priority, Status

PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,39})(?:[.][0-9]{1,40})?$"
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
    pattern: Func = Left(reason, REASON_CHARS)
    # Ten of these take less than half the time of one `translate`.
    for digit in string.digits:
        pattern = Replace(pattern, Value(digit), output_field=TextField())
    return Collate(pattern, "C")


def due_by(state: Literal["overdue", "at_risk"]) -> Q:
    """Of cases that are open."""
    now = Value(clock.now())
    if state == "overdue":
        return Q(due_at__lte=now)
    return Q(due_at__gt=now, due_at__lte=now + (F("due_at") - F("created_at")) * AT_RISK_SHARE)


def _field_test(prefix: str, field: str, wanted: str) -> Q:
    data = Func(F("data"), template="%(expressions)s::json", output_field=TextField())
    text = Func(data, Value(field), function="json_object_field_text", output_field=TextField())
    if not re.fullmatch(PLAIN_NUMBER, wanted):
        # Dates and times in ISO 8601 sort as text.
        return Q(FIELD_TESTS[prefix](text if prefix == "data" else Collate(text, "C"), wanted))
    as_number = Func(text, template="%(expressions)s::numeric", output_field=DecimalField())
    number = Choice(When(Regex(text, PLAIN_NUMBER), as_number))
    return Q((Exact if prefix == "data" else FIELD_TESTS[prefix])(number, Value(Decimal(wanted))))


def _words_to_search(value: str) -> str:
    """What search is sure to have seen of a field with this value."""
    if re.fullmatch(PLAIN_NUMBER, value):
        return value.partition(".")[0]
    is_plain_text = value.lower() not in ("true", "false") and value[:1] not in "[{" and any(map(str.isalnum, value))
    return value if is_plain_text else ""


def in_lineage(correlation_id: str) -> Q:
    """Of contents. A case that was given no correlation id uses its own id, and is found by that."""
    try:
        return Q(correlation_id=correlation_id) & (INHERITED | Q(case_id=UUID(correlation_id)))
    except ValueError:
        return Q(correlation_id=correlation_id) & INHERITED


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

    def of_case(self, queue: Queue) -> Iterator[Q]:
        yield from super().of_case(queue)
        if self.priority:
            yield Q(priority=Priority[self.priority.upper()])
        if self.agent:
            agents = Agent.objects.filter(workspace_id=queue.workspace_id, slug=self.agent)
            yield Q(agent_id=Subquery(agents.values("id")))
        if self.cause:
            yield Q(cause=None if self.cause == "none" else self.cause)
        if self.reason:
            yield Q(Exact(reason_pattern(F("reason")), reason_pattern(Value(self.reason))))
        if self.due:
            yield DUE & due_by(self.due)
        for event in ("created", "closed"):
            for side, lookup, of_day in (("from", "gte", time.min), ("to", "lte", time.max)):
                if moment := getattr(self, f"{event}_{side}"):
                    if not isinstance(moment, datetime):
                        moment = datetime.combine(moment, of_day, ZoneInfo(queue.workspace.time_zone))
                    yield Q((f"{event}_at__{lookup}", moment))

    def indexed(self, queue: Queue) -> Iterator[Q]:
        yield from super().indexed(queue)
        if self.label:
            yield LABELLED & Q(labels__contains=[self.label])
        if self.correlation_id:
            yield in_lineage(self.correlation_id)
        for words in filter(None, map(_words_to_search, self.data.values())):
            yield holding_words(queue, words) | LONG

    def unindexed(self) -> Iterator[Q]:
        for prefix in FIELD_TESTS:
            yield from (_field_test(prefix, field, wanted) for field, wanted in getattr(self, prefix).items())
