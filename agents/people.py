"""People agents: a team takes the next case in the browser."""

from agents.engine import claiming
from agents.engine.state import Hold
from agents.models import Agent, Run, RunStatus
from agents.setups import setup_of
from agents.specs import Kind
from core import db
from core.errors import Forbidden
from workspaces.actor import Actor
from workspaces.models import TeamMember
from workspaces.roles import Permission


def may_take(actor: Actor, agent: Agent) -> bool:
    if agent.kind != Kind.PEOPLE or not (
        agent.live_revision_id and actor.membership and actor.may(Permission.WORK, agent)
    ):
        return False
    team = setup_of(agent.live_revision_id).spec.team
    return team is None or TeamMember.objects.filter(membership=actor.membership, team__slug=team).exists()


@db.atomic
def take_next(*, actor: Actor, agent: Agent) -> Hold | None:
    """A person holds one case of an agent at a time, so asking again gives the same one."""
    actor.require(Permission.WORK, agent)
    agent = Agent.objects.select_for_update(no_key=True).get(id=agent.id)
    if not may_take(actor, agent):
        raise Forbidden(f"Only the team of {agent.name} takes its cases.", code="not_in_team")
    if run := Run.objects.filter(agent=agent, status=RunStatus.RUNNING, user_id=actor.user_id).first():
        return Hold.of(run, actor)
    batch = claiming.claim(agent_id=agent.id, kinds=[Kind.PEOPLE], limit=1, by=actor)
    return next(iter(batch.holds()), None) if batch else None
