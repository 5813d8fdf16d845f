from collections.abc import Sequence

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from core import clock, db
from core.errors import Conflict, Invalid
from core.ids import new_id
from core.jsontext import JsonObject
from core.validation import Input, Name, Time
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Membership, Team, TeamMember, User
from workspaces.quotas import check_quota
from workspaces.roles import PERMISSIONS, Permission, Role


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
    check_quota(actor.workspace, "members", Membership)
    audit.record(actor, "member.added", membership.id, email, after={"role": role})
    return membership


@db.atomic
def create_team(*, actor: Actor, slug: str, name: str, members: Sequence[Membership] = ()) -> Team:
    actor.require(Permission.ADMINISTER, *members)
    group = Group.objects.create(name=new_id().hex)
    team, created = Team.objects.get_or_create(
        workspace=actor.workspace, slug=slug, defaults={"name": name, "group": group}
    )
    if not created:
        raise Conflict(f'There is already a team "{slug}".', code="slug_taken")
    TeamMember.objects.bulk_create(TeamMember(workspace=actor.workspace, team=team, membership=m) for m in members)
    group.user_set.set(member.user for member in members)
    audit.record(actor, "team.created", team.id, slug, after={"members": [m.user.email for m in members]})
    return team


class Absence(Input):
    deputy: Name
    until: Time


def describe_member(member: Membership) -> JsonObject:
    away = member.deputy is not None and member.away_until is not None and member.away_until > clock.now()
    absence = {"deputy": member.deputy.user.email, "until": member.away_until} if away and member.deputy else None
    teams = sorted(member.places.values_list("team__slug", flat=True))
    return {"email": member.user.email, "role": member.role, "teams": teams, "absence": absence}


@db.atomic
def set_absence(*, actor: Actor, absence: Absence | None) -> Membership:
    """Name who answers the actor's requests while they are away, or with None say that they are back."""
    actor.require(Permission.ANSWER)
    assert actor.membership
    member = Membership.objects.select_for_update(no_key=True).get(id=actor.membership.id)
    before = describe_member(member)
    member.deputy = member.away_until = None
    if absence is not None:
        deputy = actor.visible(Membership).filter(user__email=absence.deputy.strip().lower()).first()
        if deputy is None or deputy == member or Permission.ANSWER not in PERMISSIONS[deputy.role]:
            raise Invalid.field("deputy", "Name another member who may answer requests.")
        if absence.until <= clock.now():
            raise Invalid.field("until", "Give a time in the future.")
        member.deputy, member.away_until = deputy, absence.until
    member.save(update_fields=["deputy", "away_until"])
    audit.record(
        actor, "member.absence_set", member.id, member.user.email, before=before, after=describe_member(member)
    )
    return member


@db.atomic
def join_team(*, actor: Actor, membership: Membership, slug: str) -> None:
    """Makes the team if there is none."""
    actor.require(Permission.ADMINISTER, membership)
    team = actor.visible(Team).filter(slug=slug).first() or create_team(actor=actor, slug=slug, name=slug.title())
    if TeamMember.objects.get_or_create(workspace=actor.workspace, team=team, membership=membership)[1]:
        team.group.user_set.add(membership.user)
        audit.record(actor, "team.joined", team.id, slug, after={"member": membership.user.email})
