"""Teams and their members. Deleting one is in `casework.administering.teams`, which can see the agents."""

from collections.abc import Collection, Sequence

from django.contrib.auth.models import Group

from core import db
from core.errors import Conflict, Invalid
from core.ids import new_id
from core.jsontext import JsonObject
from core.text import clip
from workspaces import audit
from workspaces.actor import Actor
from workspaces.granting import under_lock
from workspaces.models import Membership, Team, TeamMember, User
from workspaces.roles import Permission
from workspaces.sharing import announce_access

MOST_TEAMS = 1_000


def describe_team(team: Team) -> JsonObject:
    emails = team.members.order_by("membership__user__email").values_list("membership__user__email", flat=True)
    return {"slug": team.slug, "name": team.name, "members": list(emails)}


def seat(team: Team, *, joining: Collection[Membership] = (), leaving: Collection[Membership] = ()) -> None:
    """The only code that changes who is in a team, so that its group always agrees. Call it under the lock."""
    team.members.filter(membership__in=leaving).delete()
    places = [TeamMember(workspace_id=team.workspace_id, team=team, membership=member) for member in joining]
    TeamMember.objects.bulk_create(places, ignore_conflicts=True)
    team.group.user_set.set(User.objects.filter(memberships__places__team=team))


def members_named(actor: Actor, field: str, emails: Sequence[str]) -> list[Membership]:
    found = actor.visible(Membership, Permission.ADMINISTER).filter(user__email__in=emails).select_related("user")
    for email in sorted(set(emails).difference(member.user.email for member in found)):
        raise Invalid.field(field, f'"{clip(email, 100)}" is not a member of this workspace.')
    return list(found)


def _still_members(members: Sequence[Membership]) -> list[Membership]:
    """One may have been removed while we waited for the lock."""
    return list(Membership.objects.filter(id__in=[member.id for member in members]))


@db.atomic
def create_team(*, actor: Actor, slug: str, name: str, members: Sequence[Membership] = ()) -> Team:
    actor = under_lock(actor)
    actor.require(Permission.ADMINISTER, *members)
    teams = actor.visible(Team, Permission.ADMINISTER)
    if teams.filter(slug=slug).exists():
        taken = f'There is already a team "{slug}". Choose another slug.'
        raise Conflict(taken, code="slug_taken", errors={"slug": [taken]})
    if teams.count() >= MOST_TEAMS:
        raise Conflict(f"A workspace has at most {MOST_TEAMS:,} teams. Delete one first.", code="too_many_teams")
    group = Group.objects.create(name=new_id().hex)
    team = Team.objects.create(workspace=actor.workspace, slug=slug, name=name, group=group)
    seat(team, joining=_still_members(members))
    audit.record(actor, "team.created", team.id, slug, after=describe_team(team))
    return team


@db.atomic
def change_team(
    *,
    actor: Actor,
    team: Team,
    name: str | None = None,
    joining: Sequence[Membership] = (),
    leaving: Sequence[Membership] = (),
) -> Team:
    actor = under_lock(actor)
    actor.require(Permission.ADMINISTER, team, *joining, *leaving)
    team = actor.find(Team, Permission.ADMINISTER, id=team.id)
    before = describe_team(team)
    team.name = name or team.name
    team.save(update_fields=["name"])
    seat(team, joining=_still_members(joining), leaving=leaving)
    if (after := describe_team(team)) != before:
        audit.record(actor, "team.changed", team.id, team.slug, before=before, after=after)
        announce_access(actor.workspace)
    return team
