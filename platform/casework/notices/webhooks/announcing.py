"""Deliveries of what is no case's event, and so is not in the feed."""

from uuid import UUID

from casework.notices.composing import News
from casework.notices.webhooks.audience import Audience
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.specs import types_wanted
from core import clock
from core.ids import new_id
from core.jsontext import JsonObject
from core.live import hints
from queues.models import Queue
from workspaces.models import Shareable, Workspace


def _hears(webhook: Webhook, subject: Shareable | None) -> bool:
    if isinstance(subject, Queue):
        return Audience.behind(webhook).hears_of(subject.id)
    return not (webhook.queue_ids or (subject and subject.restricted))


def announce(
    workspace: Workspace, type: str, event_id: UUID, news: News, data: JsonObject, subject: Shareable | None
) -> None:
    now, said = clock.now(), {"title": news.title, "text": news.text, "path": news.path, "data": data}
    for webhook in Webhook.objects.filter(workspace=workspace).order_by("id"):
        if type in types_wanted(webhook) and _hears(webhook, subject):
            Delivery.objects.create(
                id=new_id(),
                workspace_id=workspace.id,
                webhook=webhook,
                created_at=now,
                event_id=event_id,
                type=type,
                queue_id=subject.id if isinstance(subject, Queue) else None,
                said=said,
            )
            Webhook.objects.filter(id=webhook.id).update(due_at=now)
            hints.send(hints.Audience.DISPATCHER, ["deliveries"])
