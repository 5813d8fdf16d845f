"""Nobody grants more than they hold, and a workspace always has an owner."""

from django.db.models import QuerySet

from core.errors import Conflict, Forbidden, NotFound
from workspaces.actor import Actor
from workspaces.models import ApiKey, Membership, Workspace
from workspaces.roles import PERMISSIONS, Permission, Role, Scope


def under_lock(actor: Actor) -> Actor:
    """Take the lock that orders all changes of access, and return the actor with the rights they have now.

    Without the second look, two owners could each remove the other.
    """
    Workspace.objects.select_for_update(no_key=True).get(id=actor.workspace.id)
    if actor.membership is None:
        return actor
    if actor.api_key and not ApiKey.objects.filter(id=actor.api_key.id, revoked_at=None).exists():
        raise Forbidden("This key has just been revoked.")
    return Actor.of(reread(actor.membership), actor.api_key)


def reread(membership: Membership) -> Membership:
    if (found := Membership.objects.select_related("workspace", "user").filter(id=membership.id).first()) is None:
        raise NotFound(f"{membership.user.email} is no longer a member of this workspace.")
    return found


def may_grant(actor: Actor, role: str, *, over: str | None = None) -> bool:
    """`over` is the role that the person has already."""
    gained = PERMISSIONS[role] - (PERMISSIONS[over] if over else frozenset())
    return actor.may(Permission.ADMINISTER) and gained <= actor.permissions


def require_to_grant(actor: Actor, role: str, *, over: str | None = None) -> None:
    actor.require(Permission.ADMINISTER)
    if not may_grant(actor, role, over=over):
        by_scope = actor.membership and PERMISSIONS[role] <= PERMISSIONS[actor.membership.role]
        mend = 'Use a key with the scope "all".' if by_scope else "Ask an owner."
        raise Forbidden(f"The role {role} has rights that you do not hold. {mend}", code="beyond_own_rights")


def needed_to_manage(member: Membership) -> Permission:
    return Permission.OWN if member.role == Role.OWNER else Permission.ADMINISTER


def require_own_affairs(actor: Actor) -> None:
    """Any member may leave and manage their own keys. A key does so only with the scope for it."""
    if actor.api_key and not {Scope.ALL, Scope.ADMIN}.intersection(actor.api_key.scopes):
        raise Forbidden('This takes a key with the scope "admin" or "all".', code="scope_missing")


def other_owners(member: Membership) -> QuerySet[Membership]:
    owners = Membership.objects.filter(workspace_id=member.workspace_id, role=Role.OWNER, user__is_active=True)
    return owners.exclude(id=member.id).order_by("id")


def keep_an_owner(member: Membership) -> None:
    """Call it under the lock, before `member` loses their role."""
    if member.role == Role.OWNER and not other_owners(member).exists():
        raise Conflict("A workspace needs an owner. Make someone else an owner first.", code="last_owner")
