"""Queues, agents, documents and connections. One that shows a set-up extends the model that checks that set-up."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType, TypedDict

from agents.connections import specs
from agents.connections.operations import Operation
from agents.models import Source
from agents.specs import AgentSpec
from casework.api.shapes.cases import Spent
from casework.api.shapes.common import Fields, Id, Time, means
from core.validation import Input
from queues.schemas.fields import FieldType


class Counts(TypedDict):
    pending: int
    in_progress: int
    needs_input: int
    postponed: int
    completed: int
    failed: int
    canceled: int


class QueuePause(TypedDict):
    slug: str
    paused: bool
    paused_reason: str | None


class Queue(QueuePause):
    name: str
    restricted: bool
    max_postpones: int
    max_handovers: int
    max_tokens: int | None
    max_cost: Annotated[float | None, means("US dollars for each case.")]
    owner: str | None
    due_in: str | None
    max_backlog: int | None
    one_at_a_time_by: str | None
    schema: Annotated[Fields | None, means("The JSON Schema of its cases' data.")]
    consumer: Annotated[str | None, means("The agent whose trigger is on.")]
    counts: Counts


class DataField(TypedDict):
    name: str
    title: str
    type: FieldType
    choices: list[Any]
    required: bool
    description: str


class QueueSchema(TypedDict):
    schema: Fields | None
    fields: list[DataField]


class Change(TypedDict):
    kind: Literal["queue", "document", "agent", "trigger"]
    slug: str
    change: str


class Applied(TypedDict):
    changed: bool
    changes: list[Change]


class Document(TypedDict):
    slug: str
    title: str
    text: str


class Shown(Input):
    # Replies may gain fields.
    model_config = ConfigDict(extra="ignore")

    slug: str


class Agent(AgentSpec, Shown):
    """Its live set-up, without what is left at its default."""

    revision: Annotated[int | None, means("Null while it has only a draft.")]
    paused: bool
    paused_reason: str | None
    restricted: bool


class AgentWithUsage(Agent):
    usage: Annotated[Spent, means("This month.")]


class Revision(TypedDict):
    id: Id
    number: Annotated[int | None, means("Null for a draft.")]
    state: Literal["draft", "live", "past"]
    author: str
    source: Source
    created_at: Time
    spec: AgentSpec


class Draft(Revision):
    faults: Annotated[dict[str, list[str]], means("What would stop it from being published, by field.")]


class Nothing(TypedDict):
    pass


class Tool(TypedDict):
    name: str
    description: str
    schema: Annotated[Fields, means("The JSON Schema of its arguments.")]
    read_only: bool


class _Saved(Shown):
    secret: SkipJsonSchema[str | None] = None
    has_secret: bool
    restricted: bool
    tools: Annotated[list[Tool] | None, means("Given when one is read alone. Null until it is first listed.")] = None


class SavedModelConnection(_Saved, specs.ModelConnection): ...


class SavedMcpConnection(_Saved, specs.McpConnection): ...


class SavedHttpConnection(_Saved, specs.HttpConnection): ...


class SavedSmtpConnection(_Saved, specs.SmtpConnection): ...


class SavedImapConnection(_Saved, specs.ImapConnection): ...


Connection = TypeAliasType(
    "Connection",
    SavedModelConnection | SavedMcpConnection | SavedHttpConnection | SavedSmtpConnection | SavedImapConnection,
)


class ConnectionTest(TypedDict):
    ok: bool
    detail: str
    tools: list[Tool] | None


class SkippedOperation(TypedDict):
    method: str
    path: str
    reason: str


class ServiceOperations(TypedDict):
    url: Annotated[str | None, means("The base address that the document suggests.")]
    operations: list[Operation]
    skipped: list[SkippedOperation]
