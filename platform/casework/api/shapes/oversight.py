from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from casework.api.shapes.cases import AnyCause
from casework.api.shapes.common import Cost, Id, Time, means
from casework.api.shapes.set_up import Counts
from casework.oversight import models
from casework.oversight.bulk_orders import Action
from core.validation import Duration
from queues.vocabulary import Status

Share = Annotated[float | None, means("From 0 to 1. Null if there was nothing to count.")]
FlatFilter = Annotated[dict[str, str], means("The query that lists these cases.")]


class Ended(TypedDict):
    completed: int
    failed: int
    canceled: int


class OldestCase(TypedDict):
    case: Id
    seconds: int


class Percentiles(TypedDict):
    """In seconds."""

    p50: float | None
    p95: float | None


class Forecast(TypedDict):
    queue: str
    consumer: str | None
    pending: int
    arriving_per_hour: int
    leaving_per_hour: int
    clears_in: Annotated[int | None, means("In seconds. Null if the line is not shrinking.")]
    concurrency: int | None
    concurrency_needed: int | None


class Point(Ended):
    at: Time
    backlog: int
    arrived: int
    reopened: int


class Dashboard(TypedDict):
    period: str
    at: Time
    arrived: int
    ended: Ended
    backlog: int
    oldest: OldestCase | None
    wait: Percentiles
    handling: Percentiles
    failure_rate: Share
    postpone_rate: Share
    handover_rate: Share
    unattended_rate: Share
    cost_per_case: Cost
    forecast: list[Forecast]
    series: list[Point]


class Node(TypedDict):
    id: str
    type: Literal["queue", "agent", "trigger"]
    slug: str
    name: str
    paused: bool
    kind: NotRequired[Annotated[str, means("Of an agent or a trigger.")]]
    counts: NotRequired[Annotated[Counts, means("Of a queue.")]]
    running: NotRequired[Annotated[int, means("Of an agent, as are concurrency and waiting.")]]
    concurrency: NotRequired[int]
    waiting: NotRequired[int]


Edge = TypedDict(
    "Edge",
    {
        "from": str,
        "to": str,
        "kind": Literal["consumes", "adds_to", "hands_over_to", "triggers"],
        "last_hour": int | None,
    },
)


class Bottleneck(TypedDict):
    node: str
    seconds: int


class ProcessMap(TypedDict):
    nodes: list[Node]
    edges: list[Edge]
    bottleneck: Bottleneck | None


class Stage(TypedDict):
    status: Status
    agent: str | None
    started_at: Time
    ended_at: Time | None
    seconds: float


class Relative(TypedDict):
    id: Id
    title: str
    queue: str
    status: Status
    parent: Id | None
    depth: int
    stages: list[Stage]


class Lineage(TypedDict):
    correlation_id: str
    cases: Annotated[list[Relative], means("Each comes after its parent.")]
    more: Annotated[int, means("How many are left out.")]


class _Failures(TypedDict):
    queue: str
    assignee: str | None


class FailureGroup(_Failures):
    id: Id
    cause: AnyCause
    reason: str
    cases: int
    first_at: Time
    last_at: Time
    filter: FlatFilter


class AssignedFailures(_Failures):
    cause: str


class Alert(TypedDict):
    id: Id
    kind: models.AlertKind
    status: Literal["open", "cleared"]
    title: str
    text: str
    path: Annotated[str, means("The page that it is about.")]
    queue: str | None
    agent: str | None
    connection: str | None
    opened_at: Time
    cleared_at: Time | None


class AlertSettings(TypedDict):
    off: list[models.AlertKind]
    max_wait: Duration | None


class BulkAction(TypedDict):
    id: Id
    queue: str
    action: Action
    status: models.BulkAction.Status
    total: int
    left_out: Annotated[dict[str, int], means("Matching cases that the action does not apply to, by why.")]
    changed: int
    skipped: int
    first_refusal: str | None
    reason: str | None
    created_at: Time


class View(TypedDict):
    id: Id
    name: str
    filter: FlatFilter
    columns: list[str]


class DeletedView(TypedDict):
    id: Id
    deleted: Literal[True]
