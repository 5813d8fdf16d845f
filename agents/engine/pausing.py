"""Pausing a queue or an agent: by hand, or when several cases in a row fail for a reason the rest would share."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from agents.engine.ledger import Ledger, announce_lanes
from agents.engine.state import CaseState, Hold
from agents.engine.suspending import home_queue
from agents.models import Agent
from agents.specs import Kind
from core import db
from core.clock import Now
from core.live import hints
from core.text import clip
from queues import topics
from queues.models import Queue
from queues.vocabulary import EventType
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

FAILURES_BEFORE_PAUSE = 3


def count_endings(ledger: Ledger, endings: Sequence[tuple[Hold, CaseState, bool]]) -> None:
    """Each ending comes with whether its failure will recur. A case that is only postponed proves nothing."""
    by_agent = defaultdict(list)
    for hold, case, will_recur in endings:
        if (hold.setup.journaled or hold.setup.spec.kind != Kind.RULES) and case.postponed_until is None:
            by_agent[hold.setup.agent_id].append((hold, case, will_recur))
    for agent_id in sorted(by_agent):
        if any(will_recur for _, _, will_recur in by_agent[agent_id]):
            _count_failures(ledger, agent_id, by_agent[agent_id])
        else:
            Agent.objects.filter(id=agent_id, failures_in_a_row__gt=0).update(failures_in_a_row=0)


def _why(case: CaseState) -> str:
    """A reason may quote its case, and everyone who sees the agent sees why it is paused."""
    queue_id = home_queue(case.queue_id) if case.is_input else case.queue_id
    if Queue.objects.filter(id=queue_id, restricted=True).exists():
        return "The last is in a restricted queue, and its page says why."
    return clip(case.reason or "", 1_000)


def _count_failures(ledger: Ledger, agent_id: UUID, endings: list[tuple[Hold, CaseState, bool]]) -> None:
    # Out of the usual lock order, which is safe: a claim waits only for the cases of runs that are not running.
    agent = Agent.objects.select_for_update(no_key=True).get(id=agent_id)
    for hold, case, will_recur in endings:
        agent.failures_in_a_row = agent.failures_in_a_row + 1 if will_recur else 0
        if agent.failures_in_a_row >= FAILURES_BEFORE_PAUSE and agent.paused_at is None:
            agent.paused_at = ledger.now
            agent.paused_reason = f"{FAILURES_BEFORE_PAUSE} cases in a row failed. {_why(case)}"
            ledger.record(case, EventType.AGENT_PAUSED, {"reason": agent.paused_reason}, hold)
    agent.save(update_fields=["failures_in_a_row", "paused_at", "paused_reason"])


@db.atomic
def pause_agent(*, actor: Actor, agent: Agent, reason: str | None = None) -> None:
    """Runs under way go on. One that is answered or interrupted meanwhile waits until the agent is resumed."""
    actor.require(Permission.OPERATE, agent)
    reason = reason or f"Paused by {actor.name}."
    if Agent.objects.filter(id=agent.id, paused_at=None).update(paused_at=Now(), paused_reason=reason):
        audit.record(actor, "agent.paused", agent.id, agent.slug, after={"reason": reason})
        hints.send(hints.Audience.WEB, [topics.workspace(agent.workspace_id)])


@db.atomic
def resume_agent(*, actor: Actor, agent: Agent) -> None:
    actor.require(Permission.OPERATE, agent)
    paused = Agent.objects.filter(id=agent.id, paused_at__isnull=False)
    if paused.update(paused_at=None, paused_reason="", failures_in_a_row=0):
        audit.record(actor, "agent.resumed", agent.id, agent.slug, before={"reason": agent.paused_reason})
        hints.send(hints.Audience.WEB, [topics.workspace(agent.workspace_id)])
        announce_lanes({agent.id})


@db.atomic
def pause_queue(*, actor: Actor, queue: Queue, reason: str | None = None) -> None:
    """No run starts on its cases once this returns. Runs under way finish, and cases can still be added."""
    actor.require(Permission.OPERATE, queue)
    # Waits for the claims that are under way. Any agent may have been handed one of its cases.
    list(Agent.objects.filter(workspace_id=queue.workspace_id).order_by("id").select_for_update(no_key=True).only("id"))
    reason = reason or f"Paused by {actor.name}."
    if Queue.objects.filter(id=queue.id, paused_at=None).update(paused_at=Now(), paused_reason=reason):
        audit.record(actor, "queue.paused", queue.id, queue.slug, after={"reason": reason})
        hints.send(hints.Audience.WEB, [topics.workspace(queue.workspace_id), topics.queue(queue.id)])


@db.atomic
def resume_queue(*, actor: Actor, queue: Queue) -> None:
    actor.require(Permission.OPERATE, queue)
    if Queue.objects.filter(id=queue.id, paused_at__isnull=False).update(paused_at=None, paused_reason=""):
        audit.record(actor, "queue.resumed", queue.id, queue.slug, before={"reason": queue.paused_reason})
        hints.send(hints.Audience.WEB, [topics.workspace(queue.workspace_id), topics.queue(queue.id)])
        announce_lanes(set(Agent.objects.filter(workspace_id=queue.workspace_id).values_list("id", flat=True)))
