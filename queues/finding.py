from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any
from uuid import UUID

from django.contrib.postgres.search import SearchQuery
from django.db.models import Func, Q, QuerySet, Subquery
from pydantic import Field

from core import limits
from core.validation import STORABLE, Input
from queues.data import as_words, queue_word
from queues.models import Case, CaseContent, CaseKey, Queue
from queues.new_cases import Key, key_digest
from queues.vocabulary import Status
from workspaces.actor import Actor

# A filter that passes one case in this many is quicker tried on the newest than looked up.
COMMON = 60


def holding_words(queue: Queue, text: str) -> Q:
    return Q(search=SearchQuery(f"{queue_word(queue.id)} {as_words(text)}", config="simple"))


class CaseFilter(Input):
    status: Annotated[Status, Field(strict=False)] | None = None
    key: Key | None = None
    search: Annotated[str, Field(max_length=limits.TITLE_CHARS), STORABLE] | None = None

    def statuses(self) -> Sequence[Status]:
        return [self.status] if self.status else list(Status)

    def of_case(self, queue: Queue) -> Iterator[Q]:
        if self.key:
            keys = CaseKey.objects.filter(digest=key_digest(queue.id, self.key))
            yield Q(id=Subquery(keys.values("case_id")))

    def indexed(self, queue: Queue) -> Iterator[Q]:
        """Conditions on the content that an index can answer."""
        if self.search:
            yield holding_words(queue, self.search) if any(map(str.isalnum, self.search)) else Q(pk__in=[])

    def unindexed(self) -> Iterator[Q]:
        """Conditions on the content that take reading it."""
        yield from ()

    def reads_every_case(self, queue: Queue) -> bool:
        return any(self.unindexed()) and not (self.key or any(self.indexed(queue)))


def _in_any_status(actor: Actor, queue: Queue, wanted: CaseFilter, stretch: Mapping[str, UUID]) -> QuerySet[Case]:
    """`stretch` bounds the ids, by lookups such as `lt`."""
    bounds = {f"pk__{lookup}": case_id for lookup, case_id in stretch.items()}
    cases = actor.visible(Case).filter(*wanted.of_case(queue), queue=queue, **bounds)
    if of_content := [*wanted.indexed(queue), *wanted.unindexed()]:
        return cases.filter(id__in=CaseContent.objects.filter(*of_content, **bounds).values("case_id"))
    return cases


def matching(actor: Actor, queue: Queue, wanted: CaseFilter, **stretch: UUID) -> QuerySet[Case]:
    return _in_any_status(actor, queue, wanted, stretch).filter(status__in=wanted.statuses())


def _newest(cases: QuerySet[Case, Any], statuses: Sequence[Status], limit: int) -> QuerySet[Case, Any]:
    """Merging the statuses spares an index on (queue, id), which every change of status would have to write."""
    first, *others = [cases.filter(status=status).order_by("-id")[:limit] for status in statuses] or [cases.none()]
    return first.union(*others, all=True).order_by("-id")[:limit] if others else first


def looking_back(queue: Queue, wanted: CaseFilter, cases: int, before: UUID | None) -> UUID | None:
    """The id of the oldest among so many of the newest candidates, or None if there are fewer."""
    candidates = Case.objects.filter(*wanted.of_case(queue), queue=queue, **({"id__lt": before} if before else {}))
    return next(iter(_newest(candidates.values_list("id", flat=True), wanted.statuses(), cases)[cases - 1 :]), None)


def find_cases(
    actor: Actor,
    queue: Queue,
    wanted: CaseFilter,
    *,
    limit: int,
    before: UUID | None = None,
    back_to: UUID | None = None,
) -> list[Case]:
    """Matching cases, newest first."""
    stretch = {lookup: case_id for lookup, case_id in (("lt", before), ("gte", back_to)) if case_id}
    if not any(wanted.indexed(queue)):
        return list(_newest(_in_any_status(actor, queue, wanted, stretch), wanted.statuses(), limit))
    # The planner cannot tell which words occur together, and a wrong guess reads the whole queue. So it gets no choice.
    if floor := looking_back(queue, wanted, limit * COMMON, before):
        recent = matching(actor, queue, wanted, **stretch | {"gte": max(floor, back_to or floor)})
        if len(found := list(recent.order_by("-id")[:limit])) == limit:
            return found
    return list(matching(actor, queue, wanted, **stretch).order_by(Func("id", function="uuid_send").desc())[:limit])
