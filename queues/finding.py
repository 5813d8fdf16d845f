from typing import Annotated
from uuid import UUID

from django.contrib.postgres.search import SearchQuery
from django.db.models import Subquery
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


def find_cases(actor: Actor, queue: Queue, wanted: CaseFilter, *, limit: int, before: UUID | None = None) -> list[Case]:
    """Matching cases, newest first."""
    cases = actor.visible(Case).filter(queue=queue).order_by("-id")
    if before:
        cases = cases.filter(id__lt=before)
    if wanted.key:
        keys = CaseKey.objects.filter(digest=key_digest(queue.id, wanted.key))
        cases = cases.filter(id=Subquery(keys.values("case_id")))
    if wanted.search:
        cases = cases.filter(content__search=SearchQuery(as_words(wanted.search), config="simple"))
    if wanted.status:
        return list(cases.filter(status=wanted.status)[:limit])
    if wanted.key or wanted.search:
        return list(cases[:limit])
    # Merging the statuses spares an index on (queue, id), which every change of status would have to write.
    first, *others = (cases.filter(status=status)[:limit] for status in Status)
    return list(first.union(*others, all=True).order_by("-id")[:limit])
