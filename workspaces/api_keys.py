from datetime import timedelta

from django.db.models import Q

from core import db
from core.clock import Now
from workspaces import audit, tokens
from workspaces.actor import Actor, refuse_if_suspended
from workspaces.models import ApiKey, Membership
from workspaces.roles import Permission, Scope

LAST_USE_STEP = timedelta(minutes=1)


@db.atomic
def create_api_key(*, actor: Actor, membership: Membership, name: str) -> str:
    """Returns the secret, which cannot be shown again."""
    actor.require(Permission.VIEW if membership == actor.membership else Permission.OWN, membership)
    secret = tokens.new_token("cw_")
    key = ApiKey.objects.create(
        workspace=actor.workspace,
        membership=membership,
        name=name,
        digest=tokens.digest(secret),
        last_characters=secret[-4:],
        scopes=[Scope.ALL],
    )
    audit.record(actor, "api_key.created", key.id, name, after={"member": membership.user.email})
    return secret


def actor_for_key(secret: str) -> Actor | None:
    keys = ApiKey.objects.select_related("membership__workspace", "membership__user").annotate(now=Now())
    in_force = Q(revoked_at=None, membership__user__is_active=True) & (Q(expires_at=None) | Q(expires_at__gt=Now()))
    key = keys.filter(in_force, digest=tokens.digest(secret)).first()
    if key is None:
        return None
    refuse_if_suspended(key.membership.workspace)
    if key.last_used_at is None or key.now - key.last_used_at > LAST_USE_STEP:
        ApiKey.objects.filter(id=key.id).update(last_used_at=key.now)
    return Actor.of(key.membership, key)
