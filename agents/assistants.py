"""An outside assistant at work as a worker agent. Unlike a program, it cannot heartbeat while it thinks."""

from datetime import timedelta
from uuid import UUID

from agents import workers
from agents.engine.state import Hold
from agents.models import Agent, Run
from agents.specs import Kind
from core import db
from core.errors import Conflict
from core.jsontext import JsonObject
from workspaces.actor import Actor
from workspaces.roles import Permission

SHORTEST_LEASE = timedelta(minutes=15)


def _require_worker(slug: str, kind: str) -> None:
    """The cases of a people agent were meant for a person."""
    if kind != Kind.WORKER:
        raise Conflict(f"{slug} is a {kind} agent. An assistant works only as a worker agent.", code="not_a_worker")


def hold_for(*, actor: Actor, run_id: UUID) -> Hold:
    hold = workers.hold_for(actor=actor, run_id=run_id)
    _require_worker(hold.setup.slug, hold.setup.spec.kind)
    return hold


@db.atomic
def claim_one(*, actor: Actor, agent: Agent) -> tuple[Hold, JsonObject] | None:
    actor.require(Permission.WORK, agent)
    _require_worker(agent.slug, agent.kind)
    for run in workers.claim_runs(actor=actor, agent=agent, limit=1):
        Run.objects.filter(id=run["id"], lease__lt=SHORTEST_LEASE).update(lease=SHORTEST_LEASE)
        expiry = workers.heartbeat(actor=actor, run_id=run["id"])
        return hold_for(actor=actor, run_id=run["id"]), run | {"lease_expires_at": expiry}
    return None
