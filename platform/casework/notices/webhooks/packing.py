"""Which deliveries a turn takes, and the requests that carry them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist

from casework.notices.composing import COMPOSERS, News
from casework.notices.webhooks import chat
from casework.notices.webhooks.audience import Audience
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.payloads import events_of, payloads
from casework.notices.webhooks.posting import Answer
from core import jsontext, limits

FEWEST, MOST = 32, 500
MOST_MERGED = 2_000
MOST_BYTES = 4 * limits.MEGABYTE

NOT_HEARD = "Its queue is restricted, or no longer among this webhook's."
CASE_GONE = "Its case is no longer stored."


@dataclass
class Parcel:
    """One request, and in the end its answer."""

    deliveries: Sequence[Delivery]
    body: bytes
    # It failed before, yet later ones got through. Another refusal says nothing about the webhook.
    suspect: bool = False
    answer: Answer | None = None

    @property
    def faults_the_webhook(self) -> bool:
        if self.answer is None or not self.answer.error:
            return False
        return not self.suspect or self.answer.status is None or self.answer.says_stop


def _due(webhook: Webhook, now: datetime) -> list[Delivery]:
    waiting = webhook.deliveries.filter(status=Delivery.Status.PENDING).order_by("id")
    due = waiting.exclude(retry_at__gt=now)
    if webhook.is_chat:
        return list(due[:MOST_MERGED])
    if webhook.failures:
        # One, to see if it is back. Every other time the newest, in case it refuses only the old ones.
        return list((due if webhook.failures % 2 else due.reverse())[:1])
    # A slow webhook gets few, since whatever a turn leaves is packed again.
    room = min(MOST, max(FEWEST, 4 * webhook.pace))
    found = list(waiting.filter(retry_at=None)[:room])
    found += waiting.filter(retry_at__lte=now).order_by("retry_at")[: room - len(found)]
    sizes = accumulate(delivery.size for delivery in found)
    return [delivery for delivery, size in zip(found, sizes, strict=True) if size - delivery.size < MOST_BYTES]


def pack(webhook: Webhook, audience: Audience, now: datetime) -> tuple[list[Parcel], list[tuple[Delivery, str]]]:
    """Also gives those that are not to be sent after all, each with the reason."""
    due = _due(webhook, now)
    heard = [delivery for delivery in due if audience.may_get(delivery)]
    parcels = (_merged if webhook.is_chat else _one_each)(webhook, heard, audience) if heard else []
    packed = {delivery.id for parcel in parcels for delivery in parcel.deliveries}
    left = [delivery for delivery in due if delivery.id not in packed]
    return parcels, [(each, CASE_GONE if audience.hears_of(each.queue_id) else NOT_HEARD) for each in left]


def _one_each(webhook: Webhook, deliveries: list[Delivery], audience: Audience) -> list[Parcel]:
    def is_suspect(delivery: Delivery) -> bool:
        if not (delivery.attempts and webhook.delivered_at):
            return False
        first_try = delivery.tries[-min(delivery.attempts, len(delivery.tries))]
        return datetime.fromisoformat(first_try["at"]) <= webhook.delivered_at

    made = payloads(webhook, deliveries, audience)
    return [Parcel([each], jsontext.encode(made[each.id]), is_suspect(each)) for each in deliveries if each.id in made]


def _news_of(delivery: Delivery, audience: Audience) -> News:
    if said := delivery.said:
        return News([], said["title"], said["text"], said["path"])
    event = events_of([delivery], audience)[delivery.id]
    return COMPOSERS[event.type](event)


def _merged(webhook: Webhook, deliveries: list[Delivery], audience: Audience) -> list[Parcel]:
    listed, gone = [], set[UUID]()
    for delivery in deliveries:
        try:
            listed.append(_news_of(delivery, audience))
        except (KeyError, ObjectDoesNotExist):
            gone.add(delivery.id)
        if len(listed) == chat.LISTED:
            break
    told = [delivery for delivery in deliveries if delivery.id not in gone]
    return [Parcel(told, jsontext.encode(chat.message(webhook, listed, len(told))))] if told else []
