from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Required, TypedDict

from casework_client.exact_json import Json, dumps

BATCH = 1_000
BATCH_BYTES = 8 * 1024 * 1024


class CaseFields(TypedDict, total=False):
    key: str
    priority: Literal["low", "normal", "high"]
    labels: Sequence[str]
    due_at: datetime | str
    correlation_id: str


class ChildFields(CaseFields, total=False):
    # Needed if the agent adds to several.
    queue: str
    # Passes on all of the held case's attachments, or those with these names or ids.
    attachments: bool | Sequence[str]


class NewCase(ChildFields, total=False):
    title: Required[str]
    data: Mapping[str, Any]


@dataclass(frozen=True)
class Added:
    """`created` is false if the key was taken, or the case was `left_over` by the run's cap, and then has no id."""

    id: str | None
    created: bool
    data_differs: bool = False
    left_over: bool = False


def read_added(reply: Json) -> list[Added]:
    return [
        Added(each["id"], each["created"], bool(each.get("data_differs")), bool(each.get("left_over")))
        for each in reply["cases"]
    ]


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    content_type: str
    size: int
    sha256: str


def read_attachments(listed: Iterable[Json]) -> list[Attachment]:
    return [Attachment(*(each[name] for name in Attachment.__dataclass_fields__)) for each in listed]


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


class CaseRecord:
    """A case as it was when it was read. `raw` holds every field that the server sent."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self.id: str = raw["id"]
        self.title: str = raw["title"]
        self.data: Json = raw["data"]
        self.queue: str | None = raw.get("queue")
        self.key: str | None = raw.get("key")
        self.status: str = raw.get("status", "in_progress")
        self.priority: str = raw.get("priority", "normal")
        self.labels: list[str] = raw.get("labels", [])
        self.agent: str | None = raw.get("agent")
        self.sender: str | None = raw.get("sender")
        self.reason: str | None = raw.get("reason")
        self.cause: str | None = raw.get("cause")
        self.parent: str | None = raw.get("parent")
        self.correlation_id: str | None = raw.get("correlation_id")
        self.postpones: int = raw.get("postpones", 0)
        self.handovers: int = raw.get("handovers", 0)
        self.created_at = _time(raw.get("created_at"))
        self.due_at = _time(raw.get("due_at"))
        self.postponed_until = _time(raw.get("postponed_until"))

    def __repr__(self) -> str:
        return f"<Case {self.id} {self.title!r} {self.status}>"


def in_batches(cases: Iterable[NewCase]) -> Iterator[bytes]:
    """Bodies that each stay within the server's limits."""
    batch: list[str] = []
    size = 0
    for text in map(dumps, cases):
        batch.append(text)
        size += len(text)
        if len(batch) == BATCH or size >= BATCH_BYTES:
            yield listing("cases", batch)
            batch, size = [], 0
    if batch:
        yield listing("cases", batch)


def listing(name: str, encoded: Iterable[str]) -> bytes:
    return f'{{"{name}":[{",".join(encoded)}]}}'.encode()
