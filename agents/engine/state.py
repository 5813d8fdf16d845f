"""Rows as the engine holds them. Structs cost a tenth of what model instances do."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

import msgspec

from agents.models import Run
from agents.setups import Setup, setup_of
from core import jsontext
from core.jsontext import JsonObject
from workspaces.actor import Actor


class CaseState(msgspec.Struct, omit_defaults=True):
    """A row of `queues.Case`. What is left out of its JSON is stored as null, so None is the only default."""

    id: UUID
    workspace_id: UUID
    queue_id: UUID
    created_at: datetime
    updated_at: datetime
    position: int
    priority: int
    status: str
    version: int
    attempt: int
    postpones: int
    handovers: int
    losses: int
    senders: list[UUID]
    due_at: datetime | None = None
    lane: UUID | None = None
    agent_id: UUID | None = None
    run_id: UUID | None = None
    closed_at: datetime | None = None
    postponed_until: datetime | None = None
    requested_until: datetime | None = None
    cause: str | None = None
    reason: str | None = None
    blocked: str | None = None
    turn: UUID | None = None
    wake_on_signals: list[str] | None = None
    wake_on_children: bool | None = None
    woken_by: str | None = None
    woken_by_signal: str | None = None
    watched_by: UUID | None = None
    added: int | None = None
    withholds: bool | None = None
    urgent_signal: str | None = None
    since: datetime | None = None
    waited: float | None = None
    attended: bool | None = None

    @property
    def is_input(self) -> bool:
        # Asked of every case that ends, and comparing UUIDs themselves takes several calls.
        return self.agent_id is not None and self.queue_id.int == self.agent_id.int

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
    # Not read for a claim.
    received_text: str | None = None

    def data(self) -> JsonObject:
        data: JsonObject = jsontext.loads(self.data_text)
        return data

    def received(self) -> JsonObject:
        data: JsonObject = jsontext.loads(self.received_text or self.data_text)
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
