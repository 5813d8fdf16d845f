from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Protocol
from uuid import UUID

from agents.expressions.compiling import Scope
from agents.expressions.exactness import Document
from agents.news import News
from agents.setups import agent_slug, queue_slug
from queues.vocabulary import Priority

PRIORITY_NAMES = {priority.value: priority.name.lower() for priority in Priority}


class CaseFacts(Protocol):
    id: UUID
    queue_id: UUID
    priority: int
    postpones: int
    handovers: int

    @property
    def sender_id(self) -> UUID | None: ...


class CaseText(Protocol):
    title: str
    key: str | None
    labels: list[str]
    correlation_id: str
    data_text: str


def case_scope(case: CaseFacts, content: CaseText, now: datetime, news: News | None = None) -> Scope:
    variables: dict[str, Callable[[], object]] = {
        "id": lambda: str(case.id),
        "title": lambda: content.title,
        "key": lambda: content.key,
        "queue": lambda: queue_slug(case.queue_id),
        "priority": lambda: PRIORITY_NAMES[case.priority],
        "labels": lambda: content.labels,
        "correlation_id": lambda: content.correlation_id,
        "postpones": lambda: case.postpones,
        "handovers": lambda: case.handovers,
        "sender": lambda: case.sender_id and agent_slug(case.sender_id),
        "now": lambda: now,
    }
    return Scope(variables, {"data": Document(content.data_text)}, partial((news or News([case.id])).variable, case.id))
