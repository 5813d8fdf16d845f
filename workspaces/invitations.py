"""Invitations, by email or by open link. Nothing here looks for an account, so none is given away."""

from datetime import timedelta
from typing import Annotated

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import Field

from core import clock, db, durations
from core.clock import Now
from core.errors import Conflict, Forbidden, Invalid, NotFound
from core.jsontext import JsonObject
from core.text import suggest
from core.validation import Duration, Input, Slug
from workspaces import audit, tokens
from workspaces.actor import Actor, refuse_if_suspended
from workspaces.api_keys import in_force
from workspaces.granting import require_to_grant, under_lock
from workspaces.members import Email, RoleName, admit, describe_member
from workspaces.models import ApiKey, Invitation, Membership, Team, User
from workspaces.roles import PERMISSIONS, Permission, Role
from workspaces.teams import seat

VALID_FOR = timedelta(days=7)
LONGEST_VALID = timedelta(days=30)
MOST_USES = 1_000
# Each may be a mail to a stranger, in the installation's name.
MOST_PER_DAY = 500


class NewInvitation(Input):
    # Left out, it is an open link.
    email: Email | None = None
    role: RoleName = Role.OPERATOR
    teams: list[Slug] = Field([], max_length=100)
    expires_in: Duration = VALID_FOR
    uses: Annotated[int, Field(ge=1, le=MOST_USES)] = 1


def invitation_url(token: str) -> str:
    """From the site's root. `casework.public_url.public_url` makes it absolute."""
    return f"/join/{token}/"


def _backed() -> Q:
    """That the sender still holds what the invitation grants."""
    holds = Q(pk__in=[])
    for role, permissions in PERMISSIONS.items():
        if Permission.ADMINISTER in permissions:
            holds |= Q(sender__role=role, role__in=[each for each in Role if PERMISSIONS[each] <= permissions])
    key_in_force = Q(api_key=None) | Q(Exists(ApiKey.objects.filter(in_force(), id=OuterRef("api_key_id"))))
    return Q(sender=None) | (holds & Q(sender__user__is_active=True) & key_in_force)


def _unspent() -> QuerySet[Invitation]:
    return Invitation.objects.filter(revoked_at=None, expires_at__gt=Now(), uses_left__gt=0)


def open_invitations(actor: Actor) -> QuerySet[Invitation]:
    rows = actor.visible(Invitation, Permission.ADMINISTER) & _unspent().filter(_backed())
    return rows.select_related("sender__user").prefetch_related("teams")


def describe_invitation(invitation: Invitation) -> JsonObject:
    return {
        "id": invitation.id,
        "email": invitation.email or None,
        "role": invitation.role,
        "teams": sorted(team.slug for team in invitation.teams.all()),
        "sender": invitation.sender and invitation.sender.user.email,
        "uses_left": invitation.uses_left,
        "expires_at": invitation.expires_at,
    }


def _subject(invitation: Invitation) -> str:
    return invitation.email or f"Open link ({invitation.role})"


def _check(actor: Actor, new: NewInvitation) -> None:
    if not timedelta() < new.expires_in <= LONGEST_VALID:
        raise Invalid.field("expires_in", f"Use more than 0s and at most {durations.spell(LONGEST_VALID)}.")
    if new.uses > 1 and new.email:
        raise Invalid.field("uses", "An invitation to an address is for one person.")
    if new.uses > 1 and Permission.ADMINISTER in PERMISSIONS[new.role]:
        raise Invalid.field("uses", "A link that makes an admin or an owner is for one person.")
    if new.email and actor.visible(Membership).filter(user__email=new.email).exists():
        taken = f"{new.email} is already a member."
        raise Conflict(taken, code="already_member", errors={"email": [taken]})
    if actor.visible(Invitation).filter(created_at__gt=Now() - timedelta(days=1)).count() >= MOST_PER_DAY:
        raise Conflict(
            f"A workspace makes at most {MOST_PER_DAY} invitations a day. One open link can serve many people.",
            code="too_many_invitations",
        )


def _teams(actor: Actor, slugs: list[str]) -> list[Team]:
    known = {team.slug: team for team in actor.visible(Team)}
    for slug in slugs:
        if slug not in known:
            raise Invalid.field("teams", f'There is no team "{slug}". {suggest(slug, known)}')
    return [known[slug] for slug in slugs]


@db.atomic
def invite(*, actor: Actor, new: NewInvitation) -> tuple[Invitation, str]:
    """Returns the token too, which cannot be shown again. It replaces an earlier invitation to the same address."""
    actor = under_lock(actor)
    require_to_grant(actor, new.role)
    _check(actor, new)
    teams, token = _teams(actor, new.teams), tokens.new_token()
    if new.email:
        _revoke(actor, _unspent().filter(workspace=actor.workspace, email=new.email))
    invitation = Invitation.objects.create(
        workspace=actor.workspace,
        email=new.email or "",
        role=new.role,
        digest=tokens.digest(token),
        sender=actor.membership,
        api_key=actor.api_key,
        uses_left=new.uses,
        expires_at=clock.now() + new.expires_in,
    )
    invitation.teams.set(teams)
    audit.record(
        actor, "invitation.created", invitation.id, _subject(invitation), after=describe_invitation(invitation)
    )
    return invitation, token


def _revoke(actor: Actor, invitations: QuerySet[Invitation]) -> None:
    for invitation in invitations:
        Invitation.objects.filter(id=invitation.id).update(revoked_at=Now())
        before = describe_invitation(invitation)
        audit.record(actor, "invitation.revoked", invitation.id, _subject(invitation), before=before)


@db.atomic
def revoke_invitation(*, actor: Actor, invitation: Invitation) -> None:
    actor = under_lock(actor)
    actor.require(Permission.ADMINISTER, invitation)
    _revoke(actor, _unspent().filter(id=invitation.id))


def revoke_unbacked(actor: Actor, sender: Membership) -> None:
    """After a change of role, so that getting the role back revives nothing."""
    _revoke(actor, _unspent().filter(sender=sender).exclude(id__in=_unspent().filter(_backed()).values("id")))


def revoke_all_of(actor: Actor, member: Membership) -> None:
    """Those from one who leaves, and any that would let them back in."""
    theirs = Q(sender=member) | Q(email=member.user.email)
    _revoke(actor, _unspent().filter(theirs, workspace_id=member.workspace_id))


def find_invitation(token: str) -> Invitation | None:
    """If it can still be accepted. Looking does not use it up, since mail scanners open every link."""
    found = _unspent().filter(_backed(), digest=tokens.digest(token))
    return found.select_related("workspace", "sender__user").first()


@db.atomic
def accept_invitation(*, token: str, user: User) -> Membership:
    """One who is a member already keeps the role they have, and uses nothing up."""
    if invitation := find_invitation(token):
        under_lock(Actor.platform(invitation.workspace))
        invitation = find_invitation(token)
    if invitation is None:
        raise NotFound("This invitation has expired, was revoked or is used up. Ask for a new one.")
    refuse_if_suspended(invitation.workspace)
    if invitation.email not in ("", user.email):
        raise Forbidden("This invitation is for another address. Sign in with that one.", code="other_address")
    if member := Membership.objects.filter(workspace=invitation.workspace, user=user).first():
        return member
    if user.id in invitation.used_by:
        raise Forbidden("You have used this invitation before. Ask for a new one.", code="already_used")
    member = admit(Actor.platform(invitation.workspace), user, invitation.role)
    for team in invitation.teams.all():
        seat(team, joining=[member])
    invitation.uses_left -= 1
    invitation.used_by.append(user.id)
    invitation.save(update_fields=["uses_left", "used_by"])
    origin = {"invitation": invitation.id, "invited_by": invitation.sender and invitation.sender.user.email}
    audit.record(Actor.of(member), "member.joined", member.id, user.email, after=describe_member(member) | origin)
    return member
