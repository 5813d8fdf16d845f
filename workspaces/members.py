"""Becoming a member, and being away. Changing a role and leaving are in `casework.administering.membership`."""

from typing import Annotated

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet
from pydantic import AfterValidator, Field

from core import clock, db
from core.errors import Conflict, Invalid
from core.jsontext import JsonObject
from core.validation import Input, Name, Time, parse
from workspaces import audit
from workspaces.actor import Actor
from workspaces.granting import require_to_grant, under_lock
from workspaces.models import Membership, Team, User
from workspaces.quotas import check_quota
from workspaces.roles import PERMISSIONS, Permission, Role
from workspaces.teams import change_team, create_team

LONGEST_EMAIL = 254


def _check_email(typed: str) -> str:
    email = typed.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise ValueError("Write an address such as name@example.com.") from None
    return email


Email = Annotated[str, Field(max_length=LONGEST_EMAIL), AfterValidator(_check_email)]
RoleName = Annotated[Role, Field(strict=False)]


class _Addressed(Input):
    email: Email


def account_for(email: str) -> User:
    """A new person has no password until they set one."""
    email = parse(_Addressed, {"email": email}).email
    return User.objects.get_or_create(email=email, defaults={"password": make_password(None)})[0]


def admit(actor: Actor, user: User, role: str) -> Membership:
    membership, created = Membership.objects.get_or_create(
        workspace=actor.workspace, user=user, defaults={"role": role}
    )
    if not created:
        raise Conflict(f"{user.email} is already a member.", code="already_member")
    check_quota(actor.workspace, "members", Membership)
    return membership


@db.atomic
def add_member(*, actor: Actor, email: str, role: Role) -> Membership:
    """For the operator, since it asks for no consent."""
    actor = under_lock(actor)
    require_to_grant(actor, role)
    membership = admit(actor, account_for(email), role)
    audit.record(actor, "member.added", membership.id, membership.user.email, after={"role": role})
    return membership


class Absence(Input):
    deputy: Name
    until: Time


def members_of(actor: Actor) -> QuerySet[Membership]:
    return actor.visible(Membership).select_related("user", "deputy__user").prefetch_related("places__team")


def describe_member(member: Membership) -> JsonObject:
    away = member.deputy is not None and member.away_until is not None and member.away_until > clock.now()
    absence = {"deputy": member.deputy.user.email, "until": member.away_until} if away and member.deputy else None
    return {
        "id": member.id,
        "email": member.user.email,
        "name": member.user.name,
        "role": member.role,
        "teams": sorted(place.team.slug for place in member.places.all()),
        "absence": absence,
    }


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
    teams = actor.visible(Team, Permission.ADMINISTER)
    team = teams.filter(slug=slug).first() or create_team(actor=actor, slug=slug, name=slug.title())
    change_team(actor=actor, team=team, joining=[membership])
