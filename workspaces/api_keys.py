from core import db
from workspaces import audit, tokens
from workspaces.actor import Actor
from workspaces.models import ApiKey, Membership
from workspaces.roles import Permission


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
    )
    audit.record(actor, "api_key.created", key.id, name, after={"member": membership.user.email})
    return secret


def actor_for_key(secret: str) -> Actor | None:
    keys = ApiKey.objects.select_related("membership__workspace", "membership__user")
    key = keys.filter(digest=tokens.digest(secret), membership__user__is_active=True).first()
    return Actor.of(key.membership, key) if key else None
