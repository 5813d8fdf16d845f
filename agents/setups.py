"""What never changes about agents, cached per process: a revision's set-up, and slugs."""

from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from uuid import UUID

from agents.models import Agent, Revision
from agents.specs import AgentSpec, Kind
from queues.models import Queue


@dataclass(frozen=True, eq=False)
class Setup:
    revision_id: UUID
    number: int
    workspace_id: UUID
    agent_id: UUID
    slug: str
    spec: AgentSpec
    concurrency: int
    lease: timedelta
    adds_to: dict[str, UUID]
    hands_over_to: dict[str, UUID]
    # Whether a runner carries its runs, with a journal to resume from.
    journaled: bool


@lru_cache(maxsize=4_096)
def setup_of(revision_id: UUID) -> Setup:
    revision = Revision.objects.select_related("agent").get(id=revision_id)
    spec = AgentSpec.model_validate(revision.spec)
    assert spec.concurrency and spec.lease  # noqa: PT018
    queues = Queue.objects.filter(workspace_id=revision.workspace_id, slug__in=spec.adds_to)
    targets = Agent.objects.filter(workspace_id=revision.workspace_id, slug__in=spec.hands_over_to)
    return Setup(
        revision_id=revision.id,
        number=revision.number,
        workspace_id=revision.workspace_id,
        agent_id=revision.agent_id,
        slug=revision.agent.slug,
        spec=spec,
        concurrency=spec.concurrency,
        lease=spec.lease,
        adds_to=dict(queues.values_list("slug", "id")),
        hands_over_to=dict(targets.values_list("slug", "id")),
        journaled=spec.kind == Kind.MODEL or any(rule.call for rule in spec.rules),
    )


def live_setup(agent_id: UUID) -> Setup:
    return setup_of(Agent.objects.values_list("live_revision_id", flat=True).get(id=agent_id))


@lru_cache(maxsize=65_536)
def agent_slug(agent_id: UUID) -> str:
    return Agent.objects.values_list("slug", flat=True).get(id=agent_id)


@lru_cache(maxsize=65_536)
def queue_slug(queue_id: UUID) -> str:
    return Queue.with_inputs.values_list("slug", flat=True).get(id=queue_id)
