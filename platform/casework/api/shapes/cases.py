from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from casework.api.shapes.common import Cost, Fields, Id, Time, means
from queues.vocabulary import Blocked, Cause, EventType, Status

AnyCause = Annotated[
    str | None, means(f"Why Casework itself ended it. Expect new causes beside these: {', '.join(Cause)}.")
]
SomeCounts = Annotated[dict[Status, int], means("By status, for those that have any.")]


class Awaited(TypedDict):
    signals: list[str]
    children: bool


class Case(TypedDict):
    id: Id
    queue: Annotated[str | None, means("Null for the input of a producer's run.")]
    version: Annotated[int, means("The seq of its latest event.")]
    title: str
    data: Fields
    key: str | None
    priority: Literal["low", "normal", "high"]
    labels: list[str]
    status: Status
    agent: Annotated[str | None, means("Who holds it, is to get it, or held it last.")]
    run: Annotated[Id | None, means("The run under way.")]
    reason: str | None
    cause: AnyCause
    postponed_until: Time | None
    requested_until: Annotated[Time | None, means("What was asked for, before rounding up to the postpone minimum.")]
    wake_on: Awaited | None
    blocked: Annotated[Blocked | None, means("It waits for its turn, or for its producer to release it.")]
    postpones: int
    handovers: int
    sender: Annotated[str | None, means("The agent that it may be handed back to.")]
    parent: Annotated[Id | None, means("The case whose run added it.")]
    input: Annotated[Id | None, means("The input of the producer's run that added it.")]
    correlation_id: str
    due_at: Time | None
    created_at: Time
    updated_at: Time
    closed_at: Time | None


class Added(TypedDict):
    id: Id
    created: Annotated[bool, means("False if the key was used before: the id is then that of the first.")]
    data_differs: NotRequired[Annotated[bool, means("Set on a duplicate whose data differs from the first's.")]]


class AddedCases(TypedDict):
    cases: Annotated[list[Added], means("In the order sent.")]


class Event(TypedDict):
    id: Id
    case: Id
    seq: Annotated[int, means("Counts from 1 in each case, with no gaps.")]
    type: Annotated[str, means(f"Expect new types beside these: {', '.join(EventType)}.")]
    at: Time
    agent: str | None
    run: Id | None
    actor: str | None
    detail: Annotated[Fields, means("Depends on the type.")]


class Feed(TypedDict):
    results: list[Event]
    next: Annotated[str | None, means("The URL of the next page, or null once you have caught up.")]
    cursor: Annotated[str, means("Store it, and ask with it for what follows.")]


class Waiting(TypedDict):
    why: Annotated[str | None, means("A sentence. Null for a case that is being worked, or is closed.")]


class Spent(TypedDict):
    tokens: int
    cost: Cost


ReceivedSignal = TypedDict("ReceivedSignal", {"id": Id, "name": str, "data": Fields, "at": Time, "from": str})


class SentSignal(TypedDict):
    id: Id
    case: Id | None
    outcome: Annotated[
        Literal["woke", "kept", "closed", "early"],
        means("It woke the case, is kept for its next run, found it closed, or came before it."),
    ]
    kept_until: Annotated[Time | None, means("When an early signal is dropped if its case has still not come.")]


class RunInput(TypedDict):
    id: Id
    source: Annotated[dict[str, Any], means("What started the run: a person or a trigger.")]
    title: str
    data: Fields
    key: str | None
    correlation_id: str


class ProducerInput(RunInput):
    agent: str
    status: Status
    reason: str | None
    cause: AnyCause
    run: Id | None
    postponed_until: Time | None
    created_at: Time
    closed_at: Time | None
    added: SomeCounts
