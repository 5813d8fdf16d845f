"""The workspace, who is in it, and what they did."""

from datetime import date
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from casework.api.shapes.cases import Spent
from casework.api.shapes.common import Cost, Id, Secret, Time, means
from core.validation import Duration
from workspaces.calendar_fields import TimeOfDay, Weekdays
from workspaces.roles import Level, Role, Scope


class Workspace(TypedDict):
    slug: str
    name: str
    description: str
    postpone_minimum: Duration
    time_zone: str
    working_days: Weekdays
    work_starts: TimeOfDay
    work_ends: TimeOfDay
    holidays: list[date]
    default_max_postpones: int
    default_max_handovers: int
    require_two_factor: bool


class Away(TypedDict):
    deputy: str
    until: Time


class Member(TypedDict):
    id: Id
    email: str
    name: str
    role: Role
    teams: list[str]
    absence: Away | None


class Removed(TypedDict):
    removed: Literal[True]


class RoleRights(TypedDict):
    role: Role
    permissions: list[str]


class Invitation(TypedDict):
    id: Id
    email: Annotated[str | None, means("Null for an open link.")]
    role: Role
    teams: list[str]
    sender: str | None
    uses_left: int
    expires_at: Time


class SentInvitation(Invitation):
    url: Annotated[str | None, means("The link to pass on, unless it was mailed. Shown only this once.")]
    mailed: bool | None


class Revoked(TypedDict):
    revoked: Literal[True]


class Team(TypedDict):
    slug: str
    name: str
    members: list[str]


class Key(TypedDict):
    id: Id
    name: str
    member: str
    ends_in: Annotated[str, means("The last characters of its secret.")]
    status: Literal["active", "expired", "revoked"]
    scopes: list[Scope]
    queues: Annotated[list[str | None], means("Empty for all. One that you cannot see is null.")]
    agents: list[str | None]
    created_at: Time
    expires_at: Time | None
    last_used_at: Time | None
    revoked_at: Time | None


class KeyWithSecret(Key):
    secret: Secret


class Access(TypedDict):
    restricted: bool
    teams: dict[str, Level]
    people: dict[str, Level]
    agents: Annotated[list[str], means("The agents that use it, or can be given its cases.")]


class Notice(TypedDict):
    id: Id
    type: str
    title: str
    text: str
    path: Annotated[str, means("The page that it is about.")]
    case: Id | None
    request: Id | None
    created_at: Time
    read_at: Time | None


class MarkedRead(TypedDict):
    read: int


class AuditEntry(TypedDict):
    id: Id
    at: Time
    actor: str
    person: str | None
    api_key: Id | None
    action: str
    subject: str
    subject_id: Id | None
    changed: list[str]
    before: Any
    after: Any


class Caps(TypedDict):
    tokens: int | None
    cost: Annotated[float | None, means("US dollars.")]


class Budget(Caps):
    used: Annotated[Spent, means("This month, by the agents that you can see.")]


class QueueUsage(TypedDict):
    queue: str
    cases: int


class AgentUsage(TypedDict):
    agent: str
    runs: int


class ModelUsage(Spent):
    agent: str


class Quota(TypedDict):
    used: int
    most: int | None


class Usage(TypedDict):
    month: str
    cases: int
    runs: int
    tokens: int
    cost: Cost
    queues: list[QueueUsage]
    agents: list[AgentUsage]
    models: list[ModelUsage]
    budget: Caps
    quotas: Annotated[dict[str, Quota] | None, means("For admins alone.")]
