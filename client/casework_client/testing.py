"""Try a handler with no server."""

import hashlib
import mimetypes
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from casework_client.api import File, named_bytes
from casework_client.case import Case, Handler
from casework_client.errors import LeaseLost
from casework_client.exact_json import Json, dumps, loads
from casework_client.handling import Caller

_OF_RUN = ("notes", "requests", "signals", "children", "child_counts", "woken_by", "woken_by_signal")
_OF_CASE = (
    "id",
    "queue",
    "key",
    "priority",
    "labels",
    "agent",
    "sender",
    "parent",
    "correlation_id",
    "postpones",
    "handovers",
    "created_at",
    "due_at",
)


@dataclass
class Outcome:
    """What a handler did. `fields` holds all that its ending says, such as `until`, `to` or a request's `title`."""

    data: Json
    ending: str = ""
    reason: str | None = None
    cause: str | None = None
    fields: Json = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    added: list[Json] = field(default_factory=list)
    attachments: dict[str, bytes] = field(default_factory=dict)


class _RecordedRun:
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.lost = False
        self._contents: dict[str, bytes] = {}

    def _require_hold(self) -> None:
        if self.lost:
            raise LeaseLost("This run no longer holds its case.")

    def record(self, change: Json) -> None:
        merged = self.outcome.data | change.get("data", {})
        self.outcome.data = {name: value for name, value in merged.items() if name not in change.get("unset", ())}
        self.outcome.notes += [change["note"]] if "note" in change else []
        self.outcome.added += change.get("add", [])

    def post(self, action: str, body: bytes) -> Json:
        self._require_hold()
        sent = loads(body)
        if action == "cases":
            self.record({"add": (cases := sent.get("cases", [sent]))})
            return {"cases": [{"id": str(uuid.uuid4()), "created": True} for _ in cases]}
        self.record(sent)
        return {"data": loads(dumps(self.outcome.data))}

    def upload(self, file: File) -> Json:
        self._require_hold()
        name, content = named_bytes(file)
        attachment_id = str(uuid.uuid4())
        self.outcome.attachments[name] = self._contents[attachment_id] = content
        described = {"id": attachment_id, "name": name, "size": len(content)}
        content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        digest = hashlib.sha256(content).hexdigest()
        return {"attachments": [described | {"content_type": content_type, "sha256": digest}]}

    def download(self, attachment_id: str) -> bytes:
        self._require_hold()
        return self._contents[attachment_id]


def run_handler(
    handler: Handler,
    data: Mapping[str, Any] | None = None,
    *,
    title: str = "A case",
    attachments: Mapping[str, bytes] | None = None,
    producer: bool = False,
    lost: bool = False,
    **fields: Any,
) -> Outcome:
    """Call a sync or async handler as a worker would. `fields` sets others of the case, such as `key` or `signals`.

    Data passes through JSON, so 10.5 arrives as a Decimal. The agent's set-up, such as `adds_to`, is not checked.
    """
    if unknown := fields.keys() - {*_OF_RUN, *_OF_CASE}:
        raise TypeError(f"A case has no field {min(unknown)!r}. It has {', '.join((*_OF_CASE, *_OF_RUN))}.")
    run = _RecordedRun(outcome := Outcome(loads(dumps(data or {}))))
    files = [run.upload(file)["attachments"][0] for file in (attachments or {}).items()]
    run.lost = lost
    subject = {"id": str(uuid.uuid4()), "title": title, "data": outcome.data}
    subject |= {name: fields[name] for name in _OF_CASE if name in fields}
    claimed = {"id": str(uuid.uuid4()), "attachments": files} | {n: fields[n] for n in _OF_RUN if n in fields}
    held: Json = (
        {"case": None, "input": subject | {"source": {}}} if producer else {"case": {"queue": "cases"} | subject}
    )
    caller = Caller(handler)
    try:
        ending = caller.decide(Case(loads(dumps(claimed | held)), run))
    finally:
        caller.close()
    if lost:
        outcome.ending = "lost"
        return outcome
    run.record(ending.fields)
    outcome.ending, outcome.fields = ending.kind, ending.fields
    outcome.reason, outcome.cause = ending.fields.get("reason"), ending.fields.get("cause")
    return outcome
