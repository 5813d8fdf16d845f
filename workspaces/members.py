from collections.abc import Sequence

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from core import db
from core.errors import Conflict, Invalid
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Membership, Team, TeamMember, User
from workspaces.roles import Permission, Role


@db.atomic
def add_member(*, actor: Actor, email: str, role: Role) -> Membership:
    """A new person has no password until they set one, after following a sign-in link."""
    actor.require(Permission.OWN if role == Role.OWNER else Permission.ADMINISTER)
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid.field("email", "Write an address such as name@example.com.") from None
    user, _ = User.objects.get_or_create(email=email, defaults={"password": make_password(None)})
    membership, created = Membership.objects.get_or_create(
        workspace=actor.workspace, user=user, defaults={"role": role}
    )
    if not created:
        raise Conflict(f"{email} is already a member.", code="already_member")
    audit.record(actor, "member.added", membership.id, email, after={"role": role})
    return membership


@db.atomic
def create_team(*, actor: Actor, slug: str, name: str, members: Sequence[Membership] = ()) -> Team:
    actor.require(Permission.ADMINISTER, *members)
    team, created = Team.objects.get_or_create(workspace=actor.workspace, slug=slug, defaults={"name": name})
    if not created:
        raise Conflict(f'There is already a team "{slug}".', code="slug_taken")
    TeamMember.objects.bulk_create(TeamMember(workspace=actor.workspace, team=team, membership=m) for m in members)
    audit.record(actor, "team.created", team.id, slug, after={"members": [m.user.email for m in members]})
    return team
