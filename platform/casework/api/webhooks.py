from typing import Annotated, Any
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from casework.api.base import Endpoint, reply
from casework.api.paging import Page, paged, paged_by_slug
from casework.api.revealing import RevealingEndpoint
from casework.notices.webhooks import managing, resending
from casework.notices.webhooks.describing import (
    describe_deliveries,
    describe_delivery,
    describe_webhook,
    find_delivery,
    log_of,
)
from casework.notices.webhooks.managing import find_webhook
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.specs import Rotation, WebhookSpec
from core.validation import Id, Input


class DeliveryPage(Page):
    status: Annotated[Delivery.Status, Field(strict=False)] | None = None
    cursor: Id | None = None


class WebhooksEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return paged_by_slug(self, managing.webhooks_of(self.actor), lambda rows: list(map(describe_webhook, rows)))


class WebhookEndpoint(RevealingEndpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return reply(describe_webhook(find_webhook(self.actor, slug)))

    def put(self, request: Request, slug: str) -> HttpResponse:
        saved = managing.save_webhook(actor=self.actor, slug=slug, spec=self.body(WebhookSpec))
        self.reveal = lambda: {"secret": saved.secret}
        return reply(describe_webhook(saved.webhook), 201 if saved.created else 200)

    def delete(self, request: Request, slug: str) -> HttpResponse:
        managing.delete_webhook(actor=self.actor, webhook=find_webhook(self.actor, slug))
        return reply({"deleted": slug})


class SecretEndpoint(RevealingEndpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        webhook = find_webhook(self.actor, slug)
        secret = managing.rotate_secret(actor=self.actor, webhook=webhook, rotation=self.body(Rotation))
        self.reveal = lambda: {"secret": secret}
        webhook.refresh_from_db()
        return reply(describe_webhook(webhook) | {"secret": None}, 201)


class _Command(Endpoint):
    """A POST on one webhook that takes no fields."""

    def carry_out(self, webhook: Webhook, **path: Any) -> object:
        raise NotImplementedError

    def post(self, request: Request, slug: str, **path: Any) -> HttpResponse:
        webhook = find_webhook(self.actor, slug)
        self.body(Input)
        return reply(self.carry_out(webhook, **path))


class SwitchOffEndpoint(_Command):
    def carry_out(self, webhook: Webhook, **path: Any) -> object:
        return describe_webhook(managing.switch_off(actor=self.actor, webhook=webhook))


class SwitchOnEndpoint(_Command):
    def carry_out(self, webhook: Webhook, **path: Any) -> object:
        return describe_webhook(managing.switch_on(actor=self.actor, webhook=webhook))


class SendTestEndpoint(_Command):
    def carry_out(self, webhook: Webhook, **path: Any) -> object:
        return describe_delivery(resending.send_test(actor=self.actor, webhook=webhook))


class RedeliverFailedEndpoint(_Command):
    def carry_out(self, webhook: Webhook, **path: Any) -> object:
        return {"deliveries": resending.redeliver_failed(actor=self.actor, webhook=webhook)}


class RedeliverEndpoint(_Command):
    def carry_out(self, webhook: Webhook, **path: Any) -> object:
        resending.redeliver(actor=self.actor, delivery=find_delivery(webhook, path["id"]))
        return describe_delivery(find_delivery(webhook, path["id"]))


class DeliveriesEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        webhook, page = find_webhook(self.actor, slug), self.query(DeliveryPage)
        deliveries = log_of(webhook, page.status, page.cursor)[: page.limit + 1]
        return paged(self, page, list(deliveries), describe_deliveries, "id")


class DeliveryEndpoint(Endpoint):
    def get(self, request: Request, slug: str, id: UUID) -> HttpResponse:
        return reply(describe_delivery(find_delivery(find_webhook(self.actor, slug), id)))
