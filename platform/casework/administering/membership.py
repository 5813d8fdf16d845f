"""Changing a member's role and ending a membership, with what follows for their queues, requests and cases."""

from agents.engine import losing
from agents.engine.ledger import Ledger
from agents.engine.state import Hold
from agents.engine.suspending import address, record_on_timeline
from agents.grants import Policy
from agents.models import Request, Run, RunStatus
from core import db
from queues.models import Queue
from queues.vocabulary import EventType
from workspaces import audit, granting, invitations, sharing
from workspaces.actor import Actor
from workspaces.members import describe_member
from workspaces.models import Membership, User
from workspaces.roles import ANSWERING_ROLES, Permission, Role
from workspaces.teams import seat


@db.atomic
def change_role(*, actor: Actor, membership: Membership, role: Role) -> Membership:
    actor = granting.under_lock(actor)
    actor.require(Permission.ADMINISTER, membership)
    member = granting.reread(membership)
    if (was := member.role) == role:
        return member
    actor.require(granting.needed_to_manage(member))
    granting.require_to_grant(actor, role, over=was)
    granting.keep_an_owner(member)
    member.role = role
    member.save(update_fields=["role"])
    audit.record(actor, "member.role_changed", member.id, member.user.email, before={"role": was}, after={"role": role})
    invitations.revoke_unbacked(actor, member)
    if role not in ANSWERING_ROLES:
        _relieve(actor, member)
    sharing.announce_access(actor.workspace)
    return member


@db.atomic
def remove_member(*, actor: Actor, membership: Membership) -> None:
    """Also how one leaves. Their keys and notices go with the membership; what they did stays on record."""
    actor = granting.under_lock(actor)
    leaving = membership == actor.membership
    if leaving:
        granting.require_own_affairs(actor)
    else:
        actor.require(Permission.ADMINISTER, membership)
    member = granting.reread(membership)
    if not leaving:
        actor.require(granting.needed_to_manage(member))
    granting.keep_an_owner(member)
    keys = list(member.api_keys.filter(revoked_at=None).order_by("id").values_list("name", flat=True))
    before = describe_member(member) | {"keys": keys}
    audit.record(actor, "member.left" if leaving else "member.removed", member.id, member.user.email, before=before)
    invitations.revoke_all_of(actor, member)
    _relieve(actor, member)
    sharing.unshare_all(member)
    for place in member.places.select_related("team__group"):
        seat(place.team, leaving=[member])
    member.delete()
    sharing.announce_access(actor.workspace)


def _relieve(actor: Actor, member: Membership) -> None:
    """So that nothing waits for one who can no longer work."""
    member.stands_in_for.update(deputy=None, away_until=None)
    heir = actor.membership if actor.membership not in (None, member) else granting.other_owners(member).first()
    _pass_queues(actor, member, heir.user if heir else None)
    _readdress_requests(member)
    held = Run.objects.filter(agent__workspace=actor.workspace, status=RunStatus.RUNNING, user_id=member.user_id)
    if holds := [Hold.of(run) for run in held]:
        losing.give_up(holds)


def _pass_queues(actor: Actor, member: Membership, heir: User | None) -> None:
    for queue in Queue.objects.filter(workspace=actor.workspace, owner=member.user):
        queue.owner = heir
        queue.save(update_fields=["owner"])
        before, after = {"owner": member.user.email}, {"owner": heir and heir.email}
        audit.record(actor, "queue.updated", queue.id, queue.slug, before=before, after=after)


def _readdress_requests(member: Membership) -> None:
    """Those they had as a queue's owner move. Of one that names them, whoever is left to answer it is reminded."""
    theirs = Request.objects.filter(
        workspace_id=member.workspace_id, status=Request.Status.OPEN, addressees__contains=[f"user:{member.user.email}"]
    )
    if not (case_ids := list(theirs.values_list("case_id", flat=True))):
        return
    ledger = Ledger()
    ledger.lock(case_ids)
    for request in theirs.filter(case_id__in=ledger.cases):
        if not (policy := Policy.model_validate(request.policy)).addressees():
            address(ledger, request, policy)
            request.save()
        record_on_timeline(ledger, request, EventType.REQUEST_REMINDED, {"to": request.addressees})
    ledger.save()
