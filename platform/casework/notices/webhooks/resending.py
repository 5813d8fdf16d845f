"""Sending by hand: a test, one delivery again, or all that failed."""

import asyncio

from django.db.models import QuerySet

from agents.connections.secrets import SecretUnreadable
from casework.notices.composing import News
from casework.notices.webhooks import chat, health
from casework.notices.webhooks.managing import lock, webhooks_of
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.payloads import TEST, payload_of_test
from casework.notices.webhooks.posting import Answer, Line
from core import clock, db, jsontext
from core.errors import Conflict
from core.ids import new_id
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission


def _queue_again(actor: Actor, webhook: Webhook, deliveries: QuerySet[Delivery]) -> int:
    webhook = lock(actor, webhook)
    if webhook.off_at:
        raise Conflict("This webhook is off. Switch it on first.", code="webhook_off")
    if number := deliveries.update(status=Delivery.Status.PENDING, attempts=0, retry_at=None, finished_at=None):
        health.wake(webhook)
        webhook.save()
        audit.record(actor, "webhook.redelivered", webhook.id, webhook.slug, after={"deliveries": number})
    return number


@db.atomic
def redeliver(*, actor: Actor, delivery: Delivery) -> None:
    """With the same message id. One that waits for a retry goes at once."""
    actor.require(Permission.ADMINISTER, delivery)
    if delivery.type == TEST:
        raise Conflict("A test is not sent again. Send a new one.", code="test_delivery")
    _queue_again(actor, delivery.webhook, Delivery.objects.filter(id=delivery.id))


@db.atomic
def redeliver_failed(*, actor: Actor, webhook: Webhook) -> int:
    return _queue_again(actor, webhook, failed_deliveries(webhook))


def failed_deliveries(webhook: Webhook) -> QuerySet[Delivery]:
    return webhook.deliveries.filter(status=Delivery.Status.FAILED).exclude(type=TEST)


async def _post_once(line: Line, delivery: Delivery, body: bytes) -> Answer:
    async with line.client:
        return await line.post(delivery.event_id, body)


def send_test(*, actor: Actor, webhook: Webhook) -> Delivery:
    """At once and only once, even while the webhook is off. If it gets through, any back-off ends."""
    webhooks_of(actor)
    actor.require(Permission.ADMINISTER, webhook)
    now, id = clock.now(), new_id()
    delivery = Delivery(id=id, workspace_id=webhook.workspace_id, webhook=webhook, event_id=id, type=TEST, attempts=1)
    delivery.created_at = delivery.finished_at = now
    inbox = f"/w/{actor.workspace.slug}/inbox/"
    news = News([], "A test from Casework", f"Notices of {actor.workspace.name} will appear here.", inbox)
    body = chat.message(webhook, [news], 1) if webhook.is_chat else payload_of_test(webhook, delivery)
    try:
        answer = asyncio.run(_post_once(Line(webhook, now), delivery, jsontext.encode(body)))
    except SecretUnreadable as error:
        answer = Answer(error=str(error))
    delivery.status = Delivery.Status.FAILED if answer.error else Delivery.Status.DELIVERED
    delivery.tries = [answer.as_try(now)]
    _record_test(actor, webhook, delivery)
    return delivery


@db.atomic
def _record_test(actor: Actor, webhook: Webhook, delivery: Delivery) -> None:
    webhook = lock(actor, webhook)
    delivery.save(force_insert=True)
    if delivery.status == Delivery.Status.DELIVERED and webhook.failures:
        health.start_afresh(webhook)
        webhook.save()
