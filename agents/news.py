"""What a run is told besides its case: the signals received, what woke it, its children, and a producer's input."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length

from agents.models import Assignment
from agents.setups import queue_slug
from core import limits
from core.jsontext import JsonObject
from queues.models import Case, CaseContent, CaseSignal, Event
from queues.vocabulary import Cause, Status

CHILDREN_BYTES = 32 * limits.MEGABYTE
OF_INPUT = ("title", "data", "key", "correlation_id")


def describe_children(children: QuerySet[Case]) -> list[JsonObject]:
    fields = ("id", "queue_id", "content__title", "content__key", "status", "reason", "cause", "content__data")
    names = ("id", "queue", "title", "key", "status", "reason", "cause", "data")
    return [dict(zip(names, row, strict=True)) | {"queue": queue_slug(row[1])} for row in children.values_list(*fields)]


def describe_signal(signal: CaseSignal) -> JsonObject:
    return {"id": signal.id, "name": signal.name, "data": signal.data, "at": signal.at, "from": signal.sender}


class News:
    """Of a batch of cases. Each part is read when it is first asked for, once for them all.

    `barred_queues` are those of a member who reads. With None, the reader is the agent that has the case.
    """

    def __init__(
        self, case_ids: Collection[UUID], barred_queues: Collection[UUID] | None = None, *, for_people: bool = False
    ) -> None:
        self.case_ids = case_ids
        self.barred_queues = barred_queues
        self.for_people = for_people

    @cached_property
    def signals(self) -> defaultdict[UUID | None, list[JsonObject]]:
        """Oldest first."""
        found = defaultdict(list)
        for signal in CaseSignal.objects.filter(case_id__in=self.case_ids).order_by("at", "id"):
            found[signal.case_id].append(describe_signal(signal))
        return found

    @cached_property
    def _cases(self) -> dict[UUID, Case]:
        return Case.objects.only("queue_id", "agent_id", "woken_by", "woken_by_signal").in_bulk(self.case_ids)

    @cached_property
    def inputs(self) -> dict[UUID, JsonObject]:
        ids = [case.id for case in self._cases.values() if case.is_input]
        sources = dict(Event.objects.filter(case_id__in=ids, seq=1).values_list("case_id", "detail"))
        contents = CaseContent.objects.filter(case_id__in=ids).defer("received", "search")
        return {
            each.pk: {"id": each.pk, "source": sources[each.pk]} | {field: getattr(each, field) for field in OF_INPUT}
            for each in contents
        }

    def _hidden(self) -> Q:
        """An agent sees into its case's queue, and a restricted one only if it is assigned to it."""
        if self.barred_queues is not None:
            return Q(queue_id__in=self.barred_queues)
        assigned = Assignment.objects.filter(agent_id=OuterRef("agent_id"), queue_id=OuterRef(OuterRef("queue_id")))
        parent = Case.objects.filter(id=OuterRef("content__parent_id"))
        return Q(~Exists(parent.filter(Q(queue_id=OuterRef("queue_id")) | Exists(assigned))), queue__restricted=True)

    def _children(self) -> QuerySet[Case]:
        """A run is not told of those that an earlier one never released, since it adds them anew."""
        children = Case.objects.exclude(self._hidden())
        return children if self.for_people else children.exclude(cause=Cause.NOT_RELEASED)

    @cached_property
    def _with_hidden_children(self) -> set[UUID | None]:
        hidden = Case.objects.filter(self._hidden(), content__parent_id__in=self.case_ids)
        return set(hidden.values_list("content__parent_id", flat=True).distinct())

    @cached_property
    def child_counts(self) -> defaultdict[UUID, dict[str, int]]:
        """By status, for those that have any."""
        children = self._children().filter(content__parent_id__in=self.case_ids)
        found = defaultdict[UUID, dict[str, int]](dict)
        for parent_id, status, cases in children.values_list("content__parent_id", "status").annotate(Count("id")):
            found[parent_id][status] = cases
        return found

    def children(self, case_id: UUID, most: int, most_bytes: int) -> list[JsonObject]:
        """As many as the limits allow, oldest first."""
        if not self.child_counts[case_id]:
            return []
        children = self._children().filter(content__parent_id=case_id).order_by("content__case_id")
        fitting = 0
        for size in children.values_list(Length("content__data"), flat=True)[:most]:
            if (most_bytes := most_bytes - size) < 0:
                break
            fitting += 1
        return describe_children(children[:fitting])

    def of(self, case_id: UUID, most_children: int, most_bytes: int) -> JsonObject:
        case = self._cases[case_id]
        return {
            "woken_by": case.woken_by,
            "woken_by_signal": case.woken_by_signal,
            "signals": self.signals[case_id],
            "children": self.children(case_id, most_children, most_bytes),
            "child_counts": self.child_counts[case_id],
        }

    def variable(self, case_id: UUID, name: str) -> Any:
        """For rules, which must see every child or none."""
        if name in ("children", "child_counts") and case_id in self._with_hidden_children:
            raise ValueError("This case has children in a restricted queue. To read them, list it under adds_to.")
        match name:
            case "signals":
                return self.signals[case_id]
            case "signal":
                return {signal["name"]: signal["data"] for signal in self.signals[case_id]}
            case "input":
                return self.inputs.get(case_id)
            case "child_counts":
                return {status.value: 0 for status in Status} | self.child_counts[case_id]
            case "children":
                children = self.children(case_id, limits.ROWS_ADDED_BY_A_RULE, CHILDREN_BYTES)
                if len(children) < sum(self.child_counts[case_id].values()):
                    raise ValueError("This case has too many children to read at once. Use child_counts.")
                return children
        return getattr(self._cases[case_id], name)


NO_NEWS: JsonObject = {"woken_by": None, "woken_by_signal": None, "signals": [], "children": [], "child_counts": {}}
