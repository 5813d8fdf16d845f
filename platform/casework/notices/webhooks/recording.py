"""The end of a turn."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Min

from casework.notices.webhooks import health
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.packing import Parcel
from casework.notices.webhooks.posting import Answer
from casework.notices.webhooks.turns import Turn
from core import clock, db, jsontext
from core.live import hints

TRIES_KEPT = 20
# After a message, a chat channel's next notices gather for this long.
CHAT_PAUSE = timedelta(seconds=30)

_UPDATE = db.Statement(
    "update_deliveries",
    """
    UPDATE webhooks_delivery delivery
    SET status = new.status, attempts = new.attempts, tries = new.tries, retry_at = new.retry_at,
        finished_at = CASE WHEN new.retry_at IS NULL THEN %(now)s END
    FROM unnest(%(id)b::uuid[], %(status)b::text[], %(attempts)b::int[], %(tries)b::text[], %(retry)b::timestamptz[])
        new (id, status, attempts, tries, retry_at)
    WHERE delivery.id = new.id AND delivery.id = ANY(%(id)b::uuid[])
    """,
)


def topic(webhook_id: UUID) -> str:
    return f"webhook.{webhook_id.hex}"


def _note(delivery: Delivery, answer: Answer, now: datetime) -> Delivery:
    delivery.attempts += 1
    delivery.tries = [*(delivery.tries or ()), answer.as_try(now)][-TRIES_KEPT:]
    delivery.retry_at = health.retry_time(delivery.attempts, now) if answer.error else None
    if delivery.retry_at is None:
        delivery.status = Delivery.Status.FAILED if answer.error else Delivery.Status.DELIVERED
    return delivery


def _note_deliveries(turn: Turn, now: datetime) -> None:
    changed = [
        _note(each, parcel.answer, now) for parcel in turn.parcels if parcel.answer for each in parcel.deliveries
    ]
    for delivery, reason in turn.skipped:
        changed.append(_note(delivery, Answer(error=reason), now))
        delivery.status, delivery.retry_at = Delivery.Status.SKIPPED, None
    if changed:
        _UPDATE(
            now=now,
            id=[each.id for each in changed],
            status=[str(each.status) for each in changed],
            attempts=[each.attempts for each in changed],
            tries=[jsontext.dumps(each.tries) for each in changed],
            retry=[each.retry_at for each in changed],
        )


def _judge(webhook: Webhook, parcels: list[Parcel], now: datetime) -> None:
    answers = [parcel.answer for parcel in parcels if parcel.answer]
    faults = [parcel.answer for parcel in parcels if parcel.answer and parcel.faults_the_webhook]
    if answers:
        webhook.pace = len(answers)
    if any(not answer.error for answer in answers):
        health.note_recovery(webhook)
        webhook.delivered_at, webhook.quiet_until = now, now + CHAT_PAUSE if webhook.is_chat else None
        faults = [answer for answer in faults if answer.says_stop]
    if faults:
        gravest = max(faults, key=lambda answer: (answer.status == health.GONE, answer.retry_after or 0))
        health.note_failure(webhook, gravest, now)


@db.atomic
def finish(turn: Turn) -> None:
    """Does nothing if the turn lost its lease, or is already recorded."""
    held = Webhook.objects.filter(id=turn.webhook.id, turn=turn.webhook.turn)
    if (webhook := held.select_for_update().first()) is None:
        return
    now = clock.now()
    _note_deliveries(turn, now)
    # What the old address said is not held against a new one.
    if webhook.sealed_url == turn.webhook.sealed_url:
        _judge(webhook, turn.parcels, now)
    untried = webhook.deliveries.filter(status=Delivery.Status.PENDING, retry_at=None).order_by("id").values("id")
    webhook.due_at = now if untried.first() else webhook.deliveries.aggregate(next=Min("retry_at"))["next"]
    webhook.turn = None
    webhook.save()
    if turn.got_anywhere:
        hints.send(hints.Audience.WEB, [topic(webhook.id)])
