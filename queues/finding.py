from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from django.contrib.postgres.search import SearchQuery
from django.db.models import QuerySet, Subquery
from pydantic import Field

from core import limits
from core.validation import STORABLE, Input
from queues.data import as_words
from queues.models import Case, CaseKey, Queue
from queues.new_cases import Key, key_digest
from queues.vocabulary import Status
from workspaces.actor import Actor


class CaseFilter(Input):
    status: Annotated[Status, Field(strict=False)] | None = None
    key: Key | None = None
    search: Annotated[str, Field(max_length=limits.TITLE_CHARS), STORABLE] | None = None

    def statuses(self) -> Sequence[Status]:
        return [self.status] if self.status else list(Status)

    def narrow(self, cases: QuerySet[Case], queue: Queue) -> QuerySet[Case]:
        """By all but the status."""
        if self.key:
            keys = CaseKey.objects.filter(digest=key_digest(queue.id, self.key))
            cases = cases.filter(id=Subquery(keys.values("case_id")))
        if self.search:
            cases = cases.filter(content__search=SearchQuery(as_words(self.search), config="simple"))
        return cases


def matching(actor: Actor, queue: Queue, wanted: CaseFilter) -> QuerySet[Case]:
    return wanted.narrow(actor.visible(Case).filter(queue=queue, status__in=wanted.statuses()), queue)


def find_cases(actor: Actor, queue: Queue, wanted: CaseFilter, *, limit: int, before: UUID | None = None) -> list[Case]:
    """Matching cases, newest first."""
    cases = matching(actor, queue, wanted).order_by("-id")
    if before:
        cases = cases.filter(id__lt=before)
    if wanted.key or wanted.search or len(wanted.statuses()) < 2:
        return list(cases[:limit])
    # Merging the statuses spares an index on (queue, id), which every change of status would have to write.
    first, *others = (cases.filter(status=status)[:limit] for status in wanted.statuses())
    return list(first.union(*others, all=True).order_by("-id")[:limit])
