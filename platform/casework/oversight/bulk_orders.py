"""What a bulk action may be told to do, and to which cases each of those applies."""

from functools import cached_property
from typing import Annotated, Literal, Self

from django.db.models import Exists, OuterRef, Q
from pydantic import Field, model_validator

from agents.engine.amending import Amendment, Labels
from agents.models import Call
from casework.oversight.filters import Filter
from core import limits
from core.jsontext import JsonObject
from core.validation import FILLED, STORABLE, Id, Input, Note, Slug
from queues.data import Data
from queues.models import Event
from queues.priorities import PriorityName
from queues.vocabulary import CLOSED, Cause, EventType, Status
from workspaces.roles import Permission

Action = Literal["retry", "cancel", "complete", "fail", "run_now", "set_priority", "label", "edit", "send", "delete"]

# The fields that each action takes besides `reason`, and the ones of which it needs at least one.
TAKES = {
    "retry": ("data", "unset", "include_completed", "include_acted"),
    "set_priority": ("priority",),
    "label": ("add_labels", "remove_labels"),
    "edit": ("data", "unset"),
    "send": ("agent",),
}
NEEDS = {name: fields for name, fields in TAKES.items() if name != "retry"} | {"fail": ("reason",)}
CLOSED_CASE = Q(status__in=CLOSED)
UNDER_WAY = Q(run_id__isnull=False)
NOT_RELEASED = Q(cause__isnull=False, cause=Cause.NOT_RELEASED)
_CALLS_IN_DOUBT = Call.objects.filter(
    case_id=OuterRef("id"), read_only=False, status__in=(Call.Status.UNKNOWN, Call.Status.STARTED)
)
_CANCELED_MID_RUN = Event.objects.filter(
    case_id=OuterRef("id"), type=EventType.CANCELED, run_id__isnull=False, at__gte=OuterRef("closed_at")
)
MAY_HAVE_ACTED = (
    Q(cause__isnull=False, cause__in=(Cause.WORKER_LOST, Cause.STOPPED))
    | Q(Exists(_CALLS_IN_DOUBT))
    | (Q(status=Status.CANCELED) & Q(Exists(_CANCELED_MID_RUN)))
)
LEFT_OUT = {
    "open": "still open",
    "closed": "closed already",
    "completed": "completed",
    "acted": "may have been acted on already",
    "under_way": "with a run under way",
    "not_postponed": "not postponed",
    "not_released": "never released by their producer",
}


class Order(Input):
    action: Action
    # Both narrow it. One of them must be given, so that nobody means every case by accident.
    cases: Annotated[list[Id], Field(max_length=limits.BATCH)] | None = None
    filter: Filter | None = None
    reason: Annotated[Note, FILLED] | None = None
    priority: PriorityName | None = None
    add_labels: Labels = []
    remove_labels: Labels = []
    data: Data = {}
    unset: list[Annotated[str, STORABLE]] = []
    agent: Slug | None = None
    include_completed: bool = False
    include_acted: bool = False

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        if self.cases is None and self.filter is None:
            raise ValueError('Give "cases", or a "filter". An empty filter matches every case of the queue.')
        for field in {field for fields in TAKES.values() for field in fields} - {*TAKES.get(self.action, ())}:
            if getattr(self, field):
                raise ValueError(f"{self.action} takes no {field}.")
        if (needed := NEEDS.get(self.action)) and not any(getattr(self, field) for field in needed):
            raise ValueError(f"{self.action} needs {' or '.join(needed)}.")
        return self

    @property
    def permission(self) -> Permission:
        return Permission.BUILD if self.action == "delete" else Permission.OPERATE

    def stored(self) -> JsonObject:
        fields = self.model_dump(exclude_defaults=True, include=Order.model_fields.keys() - {"filter"})
        return fields | ({"filter": self.filter.flat()} if self.filter else {})

    @cached_property
    def amendment(self) -> Amendment:
        fields = self.model_dump(include=set(Amendment.model_fields), exclude_defaults=True)
        return Amendment(**fields, note=None if self.action == "retry" else self.reason)

    def exclusions(self) -> dict[str, Q]:
        """The matching cases to leave out, by the first reason that holds. The keys are those of `LEFT_OUT`."""
        match self.action:
            case "retry":
                return (
                    {"open": ~CLOSED_CASE, "not_released": NOT_RELEASED}
                    | ({} if self.include_completed else {"completed": Q(status=Status.COMPLETED)})
                    | ({} if self.include_acted else {"acted": MAY_HAVE_ACTED})
                )
            case "cancel" | "set_priority":
                return {"closed": CLOSED_CASE}
            case "complete":
                return {"completed": Q(status=Status.COMPLETED), "under_way": UNDER_WAY, "not_released": NOT_RELEASED}
            case "fail" | "send":
                return {"closed": CLOSED_CASE, "under_way": UNDER_WAY}
            case "run_now":
                return {"not_postponed": ~Q(status=Status.POSTPONED)}
            case "delete":
                return {"open": ~CLOSED_CASE}
        return {}
