"""Setting webhooks up."""

import base64
import secrets
from typing import NamedTuple
from urllib.parse import urlsplit

from django.db.models import Max, QuerySet

from agents.connections.secrets import seal
from casework.notices.webhooks import health
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.specs import Rotation, WebhookSpec, family, types_offered
from core import clock, db, durations
from core.clock import Now
from core.errors import Conflict, Forbidden, Invalid, NotFound
from core.jsontext import JsonObject
from core.text import suggest
from core.validation import Named, parse
from queues.models import Event, Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Workspace
from workspaces.roles import Permission

MOST_WEBHOOKS = 20


class Saved(NamedTuple):
    webhook: Webhook
    created: bool
    # Only of a new signed webhook.
    secret: str | None


def webhooks_of(actor: Actor) -> QuerySet[Webhook]:
    webhooks = actor.visible(Webhook, Permission.ADMINISTER)
    # Through a webhook, such a key could read what it is kept from.
    if actor.api_key and (actor.api_key.queue_ids or actor.api_key.agent_ids):
        raise Forbidden("A key that is limited to some queues or agents cannot manage webhooks.")
    return webhooks


def find_webhook(actor: Actor, slug: str) -> Webhook:
    webhooks_of(actor)
    return actor.find(Webhook, Permission.ADMINISTER, slug=slug)


def lock(actor: Actor, webhook: Webhook) -> Webhook:
    """A webhook is locked before any of its deliveries is changed."""
    if locked := webhooks_of(actor).select_for_update().filter(id=webhook.id).first():
        return locked
    raise NotFound("There is no such webhook.")


def set_up_of(webhook: Webhook) -> JsonObject:
    queues = Queue.objects.filter(id__in=webhook.queue_ids).order_by("slug")
    return {
        "kind": webhook.kind,
        "address": webhook.address,
        "events": webhook.event_types,
        "queues": list(queues.values_list("slug", flat=True)),
        "include_data": webhook.include_data,
    }


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _faults(spec: WebhookSpec, webhook: Webhook | None, queues: list[str]) -> dict[str, list[str]]:
    offered = types_offered(spec.kind)
    known = {*offered, *map(family, offered)}
    faults = {
        "events": [
            f'This kind of webhook has no event "{type}". {suggest(type, known)}'
            for type in spec.events
            if type not in known
        ],
        "queues": [
            f'There is no queue "{slug}". {suggest(slug, queues)}' for slug in spec.queues if slug not in queues
        ],
    }
    if webhook is None and spec.url is None:
        faults["url"] = ["This is required."]
    if webhook and webhook.kind != spec.kind:
        faults["kind"] = [f'This webhook\'s kind is "{webhook.kind}", and cannot change. Add another webhook.']
    if spec.include_data and spec.kind != Webhook.Kind.SIGNED:
        faults["include_data"] = ["Only a signed webhook can carry a case's data."]
    return {field: messages for field, messages in faults.items() if messages}


def _starting_now(actor: Actor, slug: str, kind: Webhook.Kind) -> Webhook:
    if webhooks_of(actor).count() >= MOST_WEBHOOKS:
        raise Conflict(f"A workspace has at most {MOST_WEBHOOKS} webhooks. Delete one first.", code="too_many_webhooks")
    latest = Event.objects.filter(workspace_id=actor.workspace.id).aggregate(latest=Max("position"))["latest"]
    return Webhook(workspace=actor.workspace, slug=slug, kind=kind, feed_position=(latest or 0) + 1)


@db.atomic
def save_webhook(*, actor: Actor, slug: str, spec: WebhookSpec, only_new: bool = False) -> Saved:
    webhooks = webhooks_of(actor)
    parse(Named, {"slug": slug})
    # So that two saves at once neither pass the limit nor both create.
    Workspace.objects.select_for_update(no_key=True).get(id=actor.workspace.id)
    webhook = webhooks.select_for_update().filter(slug=slug).first()
    if webhook and only_new:
        raise Invalid.field("slug", "Another webhook has this name.")
    queues = dict(actor.visible(Queue, Permission.ADMINISTER).values_list("slug", "id"))
    if faults := _faults(spec, webhook, list(queues)):
        raise Invalid(faults)
    before, secret = set_up_of(webhook) if webhook else None, None
    if webhook is None:
        webhook = _starting_now(actor, slug, spec.kind)
        secret = None if webhook.is_chat else _new_secret()
        webhook.sealed_secret = seal(secret or "")
    if spec.url:
        parts = urlsplit(spec.url)
        # Services that take webhooks put their token in the path or the query.
        webhook.sealed_url, webhook.address = seal(spec.url), f"{parts.scheme}://{parts.netloc}"
        health.start_afresh(webhook)
    webhook.event_types, webhook.include_data = sorted(set(spec.events)), spec.include_data
    webhook.queue_ids = [queues[each] for each in sorted(set(spec.queues))]
    webhook.save()
    after = set_up_of(webhook) | ({"url": "replaced"} if before and spec.url else {})
    if after != before:
        action = "webhook.changed" if before else "webhook.created"
        audit.record(actor, action, webhook.id, slug, before=before, after=after)
    return Saved(webhook, before is None, secret)


@db.atomic
def rotate_secret(*, actor: Actor, webhook: Webhook, rotation: Rotation) -> str:
    webhook = lock(actor, webhook)
    if webhook.is_chat:
        raise Conflict("A chat channel's only secret is its URL. Replace that.", code="not_signed")
    secret = _new_secret()
    webhook.sealed_old_secret = webhook.sealed_secret if rotation.overlap else ""
    webhook.old_secret_until = clock.now() + rotation.overlap if rotation.overlap else None
    webhook.sealed_secret = seal(secret)
    webhook.save()
    overlap = durations.spell(rotation.overlap)
    audit.record(actor, "webhook.secret_rotated", webhook.id, webhook.slug, after={"overlap": overlap})
    return secret


@db.atomic
def switch_off(*, actor: Actor, webhook: Webhook) -> Webhook:
    """Its deliveries wait, and so do new events, in the feed."""
    webhook = lock(actor, webhook)
    if webhook.off_at is None:
        webhook.off_at, webhook.off_reason = clock.now(), f"{actor.name} switched it off."
        webhook.save()
        audit.record(actor, "webhook.switched_off", webhook.id, webhook.slug, before={"on": True}, after={"on": False})
    return webhook


@db.atomic
def switch_on(*, actor: Actor, webhook: Webhook) -> Webhook:
    """It goes on where it stopped."""
    webhook = lock(actor, webhook)
    if webhook.off_at:
        webhook.off_at, webhook.off_reason = None, ""
        health.start_afresh(webhook)
        webhook.save()
        webhook.deliveries.filter(status=Delivery.Status.FAILED, finished_at=None).update(finished_at=Now())
        audit.record(actor, "webhook.switched_on", webhook.id, webhook.slug, before={"on": False}, after={"on": True})
    return webhook


@db.atomic
def delete_webhook(*, actor: Actor, webhook: Webhook) -> None:
    webhook = lock(actor, webhook)
    audit.record(actor, "webhook.deleted", webhook.id, webhook.slug, before=set_up_of(webhook))
    webhook.delete()
