"""Webhooks and their deliveries, as the API and pages show them."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet

from casework.notices.webhooks.audience import Audience
from casework.notices.webhooks.managing import set_up_of
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.payloads import TEST, payload_of_test, payloads
from casework.notices.webhooks.resending import failed_deliveries
from core import clock
from core.errors import NotFound
from core.jsontext import JsonObject
from queues.models import CaseContent


def describe_webhook(webhook: Webhook) -> JsonObject:
    until, rest = webhook.old_secret_until, webhook.quiet_until
    next_try = max(filter(None, (webhook.due_at, rest))) if webhook.status == "failing" and webhook.due_at else None
    return {
        "slug": webhook.slug,
        **set_up_of(webhook),
        "status": webhook.status,
        "off_reason": webhook.off_reason or None,
        "last_error": webhook.last_error or None,
        "failing_since": webhook.failing_since,
        "next_try_at": next_try,
        "delivered_at": webhook.delivered_at,
        "old_secret_until": until if until and until > clock.now() else None,
        "pending": webhook.deliveries.filter(status=Delivery.Status.PENDING).count(),
        "failed": failed_deliveries(webhook).count(),
        "created_at": webhook.created_at,
    }


def log_of(webhook: Webhook, status: str | None, before: UUID | None) -> QuerySet[Delivery]:
    """Newest first."""
    filters = {"status": status, "id__lt": before}
    return webhook.deliveries.filter(**{name: value for name, value in filters.items() if value}).order_by("-id")


def find_delivery(webhook: Webhook, id: UUID) -> Delivery:
    if delivery := webhook.deliveries.filter(id=id).first():
        return delivery
    raise NotFound("This webhook's log has no such delivery.")


def describe_deliveries(deliveries: Sequence[Delivery]) -> list[JsonObject]:
    contents = CaseContent.objects.filter(case_id__in={each.case_id for each in deliveries if each.case_id})
    titles: dict[UUID | None, str] = dict(contents.values_list("case_id", "title"))
    return [
        {
            "id": each.id,
            "event": each.event_id,
            "type": each.type,
            "case": each.case_id,
            "title": titles.get(each.case_id),
            "status": each.status,
            "created_at": each.created_at,
            "retry_at": each.retry_at,
            "tries": each.tries or [],
        }
        for each in deliveries
    ]


def describe_delivery(delivery: Delivery) -> JsonObject:
    """With the body as it would be sent now. A chat message has none of its own, since it may be merged."""
    webhook, payload = delivery.webhook, None
    if not webhook.is_chat:
        audience = Audience.behind(webhook)
        if delivery.type == TEST:
            payload = payload_of_test(webhook, delivery)
        elif audience.may_get(delivery):
            payload = payloads(webhook, [delivery], audience).get(delivery.id)
    return describe_deliveries([delivery])[0] | {"payload": payload}
