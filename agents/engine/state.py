"""Rows as the engine holds them. Structs cost a tenth of what model instances do."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

import msgspec

from agents.models import Run
from agents.setups import Setup, setup_of
from core import jsontext
from core.jsontext import JsonObject
from queues.vocabulary import Status
from workspaces.actor import Actor


class CaseState(msgspec.Struct):
    """A row of `queues.Case`."""

    id: UUID
    workspace_id: UUID
    queue_id: UUID
    created_at: datetime
    updated_at: datetime
    position: int
    priority: int
    due_at: datetime | None
    lane: UUID | None
    status: str = Status.PENDING
    version: int = 0
    agent_id: UUID | None = None
    run_id: UUID | None = None
    attempt: int = 0
    closed_at: datetime | None = None
    postponed_until: datetime | None = None
    requested_until: datetime | None = None
    postpones: int = 0
    handovers: int = 0
    losses: int = 0
    cause: str | None = None
    reason: str | None = None
    senders: list[UUID] = []

    @property
    def sender_id(self) -> UUID | None:
        return self.senders[-1] if self.senders else None


class Content(msgspec.Struct):
    """A row of `queues.CaseContent`, with its data still as text."""

    case_id: UUID
    title: str
    key: str | None
    labels: list[str]
    correlation_id: str
    parent_id: UUID | None
    submitter_id: UUID | None
    generation: int
    data_text: str

    def data(self) -> JsonObject:
        data: JsonObject = jsontext.loads(self.data_text)
        return data


class Hold(msgspec.Struct, frozen=True):
    """A run's claim to its case: what every write by an agent must name."""

    run_id: UUID
    attempt: int
    case_id: UUID
    setup: Setup
    # The person at work, for a people agent.
    person: Actor | None = None

    @classmethod
    def of(cls, run: Run, person: Actor | None = None) -> "Hold":
        return cls(run.id, run.attempt, run.case_id, setup_of(run.revision_id), person)


def id_array(ids: Iterable[UUID]) -> str:
    """An array literal; psycopg takes ten times as long to write one from a list."""
    return "{" + jsontext.dumps(list(ids))[1:-1] + "}"
