"""Who is named by agents and requests, and so whether a team can go."""

from collections.abc import Iterator

from pydantic import BaseModel

from agents.grants import Audience, Policy
from agents.models import Agent, Request
from agents.reach import live_specs
from core import db
from core.errors import Conflict
from core.text import clip
from workspaces import audit
from workspaces.actor import Actor
from workspaces.granting import under_lock
from workspaces.models import Team
from workspaces.roles import Permission
from workspaces.sharing import announce_access
from workspaces.teams import describe_team


def _addressees(part: object) -> Iterator[str]:
    """Of every audience in a set-up or a policy, wherever it stands."""
    if isinstance(part, Audience):
        yield from part.addressees()
    inner = [value for _, value in part] if isinstance(part, BaseModel) else part if isinstance(part, list) else []
    for value in inner:
        yield from _addressees(value)


def agents_naming(actor: Actor, addressee: str) -> list[str]:
    """The live agents that ask "user:EMAIL" or "team:SLUG", or are worked by that team."""
    visible = set(actor.visible(Agent).values_list("slug", flat=True))
    return sorted(
        slug
        for slug, spec in live_specs(actor.workspace.id).items()
        if slug in visible and (addressee in _addressees(spec) or (spec.team and addressee == f"team:{spec.team}"))
    )


def requests_naming(actor: Actor, addressee: str) -> int:
    """The open ones that are for it, or will be when they escalate."""
    policies = actor.visible(Request).filter(status=Request.Status.OPEN).values_list("policy", flat=True)
    return sum(addressee in _addressees(Policy.model_validate(policy)) for policy in policies)


@db.atomic
def delete_team(*, actor: Actor, team: Team) -> None:
    """What was shared with it goes too. Publishing takes the same lock, so no agent names it meanwhile."""
    actor = under_lock(actor)
    team = actor.find(Team, Permission.ADMINISTER, id=team.id)
    everyone, addressee = Actor.platform(actor.workspace), f"team:{team.slug}"
    if agents := agents_naming(everyone, addressee):
        names = clip(", ".join(agents), 300)
        raise Conflict(f"These agents name this team: {names}. Give them another first.", code="team_in_use")
    if waiting := requests_naming(everyone, addressee):
        raise Conflict(f"Open requests name this team ({waiting:,}). Answer them first.", code="team_in_use")
    audit.record(actor, "team.deleted", team.id, team.slug, before=describe_team(team))
    team.group.delete()
    announce_access(actor.workspace)
