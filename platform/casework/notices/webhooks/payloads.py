"""What a signed webhook receives."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from agents.describing import as_seen_by, describe_event
from agents.setups import agent_slug, queue_slug
from casework.notices.webhooks.audience import Audience
from casework.notices.webhooks.models import Delivery, Webhook
from casework.public_url import public_url
from core.jsontext import JsonObject
from queues.models import CaseContent, Event

TEST = "webhook.test"

# Django would write out one condition for each pair.
_AMONG = "(case_id, seq) IN (SELECT * FROM unnest(%s::uuid[], %s::int[]))"


def events_of(deliveries: Sequence[Delivery], audience: Audience) -> dict[UUID, Event]:
    """By delivery, those that are still stored."""
    ids = {(delivery.case_id, delivery.seq): delivery.id for delivery in deliveries}
    events = Event.objects.filter(RawSQL(_AMONG, ([id for id, _ in ids], [seq for _, seq in ids]), BooleanField()))
    return {ids[event.case_id, event.seq]: event for event in as_seen_by(audience, events)}


def _envelope(webhook: Webhook, id: UUID, type: str, at: datetime, data: JsonObject) -> JsonObject:
    return {"id": id, "type": type, "timestamp": at, "workspace": webhook.workspace.slug, "data": data}


def payloads(webhook: Webhook, deliveries: Sequence[Delivery], audience: Audience) -> dict[UUID, JsonObject]:
    """By delivery. One whose case is gone has none."""
    events = events_of(deliveries, audience)
    fields = ["key", "title", "labels", "correlation_id", *(["data"] if webhook.include_data else [])]
    rows = CaseContent.objects.filter(case_id__in={event.case_id for event in events.values()})
    contents = {row.pop("case_id"): row for row in rows.values("case_id", *fields)}
    cases_url = public_url(f"/w/{webhook.workspace.slug}/cases")
    made = {}
    for delivery in deliveries:
        if said := delivery.said:
            made[delivery.id] = _envelope(webhook, delivery.event_id, delivery.type, delivery.created_at, said["data"])
        elif (event := events.get(delivery.id)) and (content := contents.get(event.case_id)):
            data: JsonObject = {"case": None, "input": None, "event": describe_event(event)}
            if delivery.queue_id in audience.producers:
                data["input"] = {"id": event.case_id, "agent": agent_slug(delivery.queue_id)} | content
            else:
                url = f"{cases_url}/{event.case_id}/"
                data["case"] = {"id": event.case_id, "queue": queue_slug(delivery.queue_id), "url": url} | content
            made[delivery.id] = _envelope(webhook, event.id, event.type, event.at, data)
    return made


def payload_of_test(webhook: Webhook, delivery: Delivery) -> JsonObject:
    return _envelope(webhook, delivery.event_id, TEST, delivery.created_at, {"webhook": webhook.slug})
