"""API keys. A key never does more than its member may, nor makes a key that does more than itself."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Annotated
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from core import clock, db
from core.clock import Now
from core.errors import Conflict, Forbidden, Invalid, NotFound
from core.jsontext import JsonObject
from core.text import suggest
from core.validation import Input, Name, Slug, Time
from workspaces import audit, tokens
from workspaces.actor import Actor, refuse_if_suspended
from workspaces.granting import require_own_affairs, under_lock
from workspaces.models import ApiKey, Membership, Shareable
from workspaces.roles import PERMISSIONS, SCOPES, Permission, Scope

LAST_USE_STEP = timedelta(minutes=1)
MOST_KEYS_EACH = 100
# These change what is wired to what, or who has access, so they could reach past a limit.
UNLIMITABLE = (Scope.ALL, Scope.BUILD, Scope.CONNECT, Scope.ADMIN)
# A key's column, by the field that names its rows.
LIMITS = {"queues": "queue_ids", "agents": "agent_ids"}


class NewKey(Input):
    name: Name
    scopes: list[Annotated[Scope, Field(strict=False)]] = Field(min_length=1, max_length=len(Scope))
    queues: list[Slug] = Field([], max_length=100)
    agents: list[Slug] = Field([], max_length=100)
    expires_at: Time | None = None


def in_force() -> Q:
    return Q(revoked_at=None) & (Q(expires_at=None) | Q(expires_at__gt=Now()))


def actor_for_key(secret: str) -> Actor | None:
    keys = ApiKey.objects.select_related("membership__workspace", "membership__user").annotate(now=Now())
    key = keys.filter(in_force(), membership__user__is_active=True, digest=tokens.digest(secret)).first()
    if key is None:
        return None
    refuse_if_suspended(key.membership.workspace)
    if key.last_used_at is None or key.now - key.last_used_at > LAST_USE_STEP:
        ApiKey.objects.filter(id=key.id).update(last_used_at=key.now)
    return Actor.of(key.membership, key)


def actor_again(membership: Membership | None, key_id: UUID | None) -> Actor:
    """For work that goes on after its request: its author, with the rights that they have by now."""
    if membership is None or not membership.user.is_active:
        raise Forbidden("The person who started this is no longer a member.")
    key = ApiKey.objects.filter(in_force(), id=key_id).first() if key_id else None
    if key_id and key is None:
        raise Forbidden("The key that started this is no longer valid.")
    return Actor.of(membership, key)


def keys_of(actor: Actor) -> QuerySet[ApiKey]:
    """One's own, or for an admin everyone's."""
    require_own_affairs(actor)
    keys = actor.visible(ApiKey).select_related("membership__user")
    return keys if actor.may(Permission.ADMINISTER) else keys.filter(membership=actor.membership)


def find_key(actor: Actor, id: UUID) -> ApiKey:
    if (key := keys_of(actor).filter(id=id).first()) is None:
        raise NotFound("There is no such key, or it is someone else's.")
    return key


def scopes_for(role: str) -> list[Scope]:
    """Those that would let a key of this role do something."""
    beyond_reading = PERMISSIONS[role] - {Permission.VIEW}
    return [scope for scope in Scope if scope in (Scope.ALL, Scope.READ) or SCOPES[scope] & beyond_reading]


def _slugs(actor: Actor, field: str) -> dict[UUID, str]:
    [kind] = [kind for kind in Shareable.__subclasses__() if f"{kind._meta.model_name}_ids" == LIMITS[field]]
    return dict(actor.visible(kind).values_list("id", "slug"))


def describe_keys(keys: Sequence[ApiKey], actor: Actor) -> list[JsonObject]:
    """A queue or agent that the actor can no longer see is null."""
    slugs, now = {field: _slugs(actor, field) for field in LIMITS}, clock.now()
    return [
        {
            "id": key.id,
            "name": key.name,
            "member": key.membership.user.email,
            "ends_in": key.last_characters,
            "status": "revoked" if key.revoked_at else "expired" if (key.expires_at or now) < now else "active",
            "scopes": key.scopes,
            **{field: [slugs[field].get(id) for id in getattr(key, column)] for field, column in LIMITS.items()},
            "created_at": key.created_at,
            "expires_at": key.expires_at,
            "last_used_at": key.last_used_at,
            "revoked_at": key.revoked_at,
        }
        for key in keys
    ]


def _check(new: NewKey, role: str) -> None:
    for scope in new.scopes:
        if scope not in scopes_for(role):
            text = f'The role {role} does not have the rights of the scope "{scope}".'
            raise Forbidden(text, code="beyond_own_rights", errors={"scopes": [text]})
        if scope in UNLIMITABLE and (new.queues or new.agents):
            raise Invalid.field("scopes", f'A key with "{scope}" cannot be limited to some queues or agents.')
    if {Scope.WORK, Scope.ANSWER} <= set(new.scopes):
        raise Invalid.field("scopes", 'With "work" and "answer" it could approve its own requests. Make two keys.')
    if new.expires_at and new.expires_at <= clock.now():
        raise Invalid.field("expires_at", "Give a time in the future.")


def _limit(actor: Actor, field: str, slugs: list[str]) -> list[UUID]:
    ids = {slug: id for id, slug in _slugs(actor, field).items()}
    for slug in slugs:
        if slug not in ids:
            raise Invalid.field(field, f'"{slug}" is not among the {field} here. {suggest(slug, ids)}')
    return [ids[slug] for slug in dict.fromkeys(slugs)]


def _rights(scopes: Collection[str]) -> frozenset[Permission]:
    return frozenset().union(*(SCOPES[scope] for scope in scopes))


def _keep_within(maker: ApiKey, key: ApiKey) -> None:
    wider = {}
    if not _rights(key.scopes) <= _rights(maker.scopes):
        wider["scopes"] = f"A key cannot make one with more scopes than its own: {', '.join(maker.scopes)}."
    for field, column in LIMITS.items():
        if getattr(maker, column) and not getattr(key, column):
            wider[field] = f"This key is limited to some {field}, so a key that it makes must be too."
    if maker.expires_at and not (key.expires_at and key.expires_at <= maker.expires_at):
        wider["expires_at"] = f"A key cannot make one that outlives it. Use {maker.expires_at.isoformat()} or earlier."
    if wider:
        errors = {field: [text] for field, text in wider.items()}
        raise Forbidden(" ".join(wider.values()), code="beyond_own_rights", errors=errors)


@db.atomic
def make_key(*, actor: Actor, new: NewKey) -> tuple[ApiKey, str]:
    """For the actor's own use: a key for another would answer requests in their name. The secret is not kept."""
    actor = under_lock(actor)
    require_own_affairs(actor)
    assert actor.membership
    _check(new, actor.membership.role)
    secret = tokens.new_token("cw_")
    key = ApiKey(
        workspace=actor.workspace,
        membership=actor.membership,
        name=new.name,
        digest=tokens.digest(secret),
        last_characters=secret[-4:],
        scopes=[scope.value for scope in Scope if scope in new.scopes],
        expires_at=new.expires_at,
        **{column: _limit(actor, field, getattr(new, field)) for field, column in LIMITS.items()},
    )
    if actor.api_key:
        _keep_within(actor.api_key, key)
    if actor.membership.api_keys.filter(in_force()).count() >= MOST_KEYS_EACH:
        raise Conflict(f"A member has at most {MOST_KEYS_EACH} keys. Revoke one first.", code="too_many_keys")
    key.save()
    audit.record(actor, "api_key.created", key.id, key.name, after=_terms(actor, key))
    return key, secret


def create_api_key(*, actor: Actor, membership: Membership, name: str) -> str:
    """The secret of a new key with all of a member's rights, as commands print it."""
    if actor.membership != membership:
        raise Forbidden("Members make only their own keys.")
    return make_key(actor=actor, new=NewKey(name=name, scopes=[Scope.ALL]))[1]


def _terms(actor: Actor, key: ApiKey) -> JsonObject:
    [described] = describe_keys([key], actor)
    return {field: described[field] for field in ("member", "status", "scopes", *LIMITS, "expires_at")}


@db.atomic
def revoke_key(*, actor: Actor, key: ApiKey) -> ApiKey:
    actor = under_lock(actor)
    key = find_key(actor, key.id)
    if key.revoked_at is None:
        before, key.revoked_at = _terms(actor, key), clock.now()
        key.save(update_fields=["revoked_at"])
        audit.record(actor, "api_key.revoked", key.id, key.name, before=before, after=_terms(actor, key))
    return key
