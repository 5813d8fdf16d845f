from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from agents import models
from casework.api.shapes.cases import AnyCause, Case, ReceivedSignal, RunInput, SomeCounts
from casework.api.shapes.common import Cost, Fields, Id, Problem, Time, means
from casework.api.shapes.files import Attachment
from queues.vocabulary import Status, WokenBy


class Decision(TypedDict):
    by: str
    at: Time
    decision: str
    comment: str
    voided: Annotated[bool, means("The request was edited afterwards.")]
    shown: Annotated[Fields, means("The request and its case as this person saw them.")]


class Request(TypedDict):
    id: Id
    kind: models.Request.Kind
    status: models.Request.Status
    version: int
    title: str
    reasons: list[str]
    case: Id | None
    input: Annotated[Id | None, means("In place of the case, for a producer's run.")]
    queue: str | None
    agent: str
    run: Id
    connection: str | None
    tool: str | None
    arguments: Fields
    pinned: Annotated[list[str], means("The arguments that an approver cannot change.")]
    choices: list[str]
    to: Annotated[list[str], means("Each is user:EMAIL, team:SLUG or role:ROLE.")]
    approvals_needed: int
    decisions: list[Decision]
    answer: str | None
    answered_by: str | None
    created_at: Time
    deadline_at: Time
    escalated_at: Time | None
    closed_at: Time | None


class Note(TypedDict):
    at: Time
    by: str | None
    event: str
    text: str


class Child(TypedDict):
    id: Id
    queue: str
    title: str
    key: str | None
    status: Status
    reason: str | None
    cause: AnyCause
    data: Fields


class Lease(TypedDict):
    id: Id
    lease_expires_at: Time


class ClaimedRun(Lease):
    case: Annotated[Case | None, means("Null for a producer's run, which has an input.")]
    input: RunInput | None
    woken_by: WokenBy | None
    woken_by_signal: str | None
    signals: list[ReceivedSignal]
    children: Annotated[list[Child], means("The first 1,000 cases that earlier runs on this case added.")]
    child_counts: SomeCounts
    notes: list[Note]
    requests: list[Request]
    attachments: list[Attachment]
    revision: int


class Claimed(TypedDict):
    runs: list[ClaimedRun]


class AddedChild(TypedDict):
    id: Annotated[Id | None, means("Null for one that was left over.")]
    created: bool
    data_differs: NotRequired[bool]
    left_over: NotRequired[bool]


class AddedChildren(TypedDict):
    cases: list[AddedChild]
    left_over: NotRequired[Annotated[int, means("How many the agent's cap per run kept out.")]]
    detail: NotRequired[str]


class Settled(TypedDict):
    id: Id
    ok: bool
    status: Annotated[int, means("The HTTP status that settling this run alone would have had.")]
    case: NotRequired[Case]
    error: NotRequired[Problem]


class SettledRuns(TypedDict):
    results: Annotated[list[Settled], means("In the order sent.")]


@with_config(ConfigDict(extra="allow"))
class Step(TypedDict):
    """Its other fields depend on its kind."""

    kind: models.Step.Kind
    at: Time


class Call(TypedDict):
    id: Id
    step: int
    connection: str
    tool: str
    arguments: Fields
    status: models.Call.Status
    result: Any
    error: str | None
    idempotency_key: Id
    request: Id | None
    at: Time
    finished_at: Time | None


class _Run(TypedDict):
    id: Id
    agent: str
    revision: int
    status: models.RunStatus
    attempt: int
    started_at: Time
    ended_at: Time | None


class RunSummary(_Run):
    case: Annotated[Id, means("Its case or, for a producer's run, its input.")]


class Run(_Run):
    case: Id | None
    input: Id | None
    lease_expires_at: Time | None
    input_tokens: int
    output_tokens: int
    cost: Cost
    transcript: Annotated[list[Step], means("Empty unless you may see every queue that the agent can look into.")]
    calls: list[Call]
