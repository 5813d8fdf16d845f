from datetime import datetime
from typing import Protocol
from uuid import UUID

from agents.expressions.compiling import Document, Scope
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


def case_scope(case: CaseFacts, content: CaseText, now: datetime) -> Scope:
    variables = {
        "id": str(case.id),
        "title": content.title,
        "key": content.key,
        "queue": queue_slug(case.queue_id),
        "priority": PRIORITY_NAMES[case.priority],
        "labels": content.labels,
        "correlation_id": content.correlation_id,
        "postpones": case.postpones,
        "handovers": case.handovers,
        "sender": case.sender_id and agent_slug(case.sender_id),
        "now": now,
    }
    return Scope(variables, {"data": Document(content.data_text)})
