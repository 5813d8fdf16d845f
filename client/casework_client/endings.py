import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypedDict

from casework_client.exact_json import Json, dumps, given, loads
from casework_client.records import NewCase


class Changes(TypedDict, total=False):
    """Commit with the ending, or not at all."""

    data: Mapping[str, Any]
    unset: Sequence[str]
    add: Sequence[NewCase]


class Audience(TypedDict, total=False):
    people: Sequence[str]
    teams: Sequence[str]
    roles: Sequence[str]


class Policy(Audience, total=False):
    approvals: int
    exclude_submitter: bool
    deadline: str
    remind_after: str
    escalate_to: Audience


@dataclass(frozen=True)
class Ending:
    """What a handler returns. Nothing is sent until it has."""

    kind: Literal["complete", "fail", "postpone", "handover", "ask"]
    fields: Json


def ending(kind: Literal["complete", "fail", "postpone", "handover", "ask"], /, **fields: object) -> Ending:
    """A copy through JSON, so that what cannot be sent raises in the handler and later edits change nothing."""
    return Ending(kind, loads(dumps(given(**fields))))


def failure(cause: str | None, reason: str) -> Ending:
    return ending("fail", reason=reason, cause=cause)


def spell_until(until: str | timedelta | datetime) -> str | datetime:
    return f"{max(0, math.ceil(until.total_seconds()))}s" if isinstance(until, timedelta) else until
