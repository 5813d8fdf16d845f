from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import Page, TextPage, paged, paged_by_slug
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
from casework.notices.webhooks.models import Delivery
from casework.notices.webhooks.specs import Rotation, WebhookSpec
from core.validation import Id


class DeliveryPage(Page):
    status: Annotated[Delivery.Status, Field(strict=False)] | None = None
    cursor: Id | None = None


class WebhooksEndpoint(Endpoint):
    @operation("list_webhooks", query=TextPage, reply=shapes.Listed[shapes.OutgoingWebhook])
    def get(self, request: Request) -> HttpResponse:
        """List webhooks."""
        return paged_by_slug(self, managing.webhooks_of(self.actor), lambda rows: list(map(describe_webhook, rows)))


class WebhookEndpoint(RevealingEndpoint):
    @operation("get_webhook", reply=shapes.OutgoingWebhook)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a webhook."""
        return reply(describe_webhook(find_webhook(self.actor, slug)))

    @operation(
        "save_webhook",
        body=WebhookSpec,
        example={"url": "https://erp.example.com/casework", "events": ["case.failed"]},
        reply=shapes.OutgoingWebhookWithSecret,
        status=(200, 201),
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Create or replace a webhook. A new one comes with its secret."""
        saved = managing.save_webhook(actor=self.actor, slug=slug, spec=self.body(WebhookSpec))
        self.reveal = lambda: {"secret": saved.secret}
        return reply(describe_webhook(saved.webhook), 201 if saved.created else 200)

    @operation("delete_webhook", reply=shapes.DeletedSlug)
    def delete(self, request: Request, slug: str) -> HttpResponse:
        """Delete a webhook."""
        managing.delete_webhook(actor=self.actor, webhook=find_webhook(self.actor, slug))
        return reply({"deleted": slug})


class SecretEndpoint(RevealingEndpoint):
    @operation(
        "rotate_webhook_secret",
        body=Rotation,
        example={"overlap": "1d"},
        reply=shapes.OutgoingWebhookWithSecret,
        status=201,
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Give a webhook a new secret. The old one also signs during the `overlap`."""
        webhook = find_webhook(self.actor, slug)
        secret = managing.rotate_secret(actor=self.actor, webhook=webhook, rotation=self.body(Rotation))
        self.reveal = lambda: {"secret": secret}
        webhook.refresh_from_db()
        return reply(describe_webhook(webhook) | {"secret": None}, 201)


class SwitchOffEndpoint(Endpoint):
    @operation("switch_webhook_off", reply=shapes.OutgoingWebhook)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Switch a webhook off."""
        return reply(describe_webhook(managing.switch_off(actor=self.actor, webhook=find_webhook(self.actor, slug))))


class SwitchOnEndpoint(Endpoint):
    @operation("switch_webhook_on", reply=shapes.OutgoingWebhook)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Switch a webhook on."""
        return reply(describe_webhook(managing.switch_on(actor=self.actor, webhook=find_webhook(self.actor, slug))))


class SendTestEndpoint(Endpoint):
    @operation("test_webhook", reply=shapes.Delivery, costly=True)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Send a webhook a test event."""
        return reply(describe_delivery(resending.send_test(actor=self.actor, webhook=find_webhook(self.actor, slug))))


class RedeliverFailedEndpoint(Endpoint):
    @operation("redeliver_failed", reply=shapes.Redelivered)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Send a webhook's failed deliveries again."""
        webhook = find_webhook(self.actor, slug)
        return reply({"deliveries": resending.redeliver_failed(actor=self.actor, webhook=webhook)})


class RedeliverEndpoint(Endpoint):
    @operation("redeliver", reply=shapes.Delivery)
    def post(self, request: Request, slug: str, id: UUID) -> HttpResponse:
        """Send one delivery again."""
        webhook = find_webhook(self.actor, slug)
        resending.redeliver(actor=self.actor, delivery=find_delivery(webhook, id))
        return reply(describe_delivery(find_delivery(webhook, id)))


class DeliveriesEndpoint(Endpoint):
    @operation("list_deliveries", query=DeliveryPage, reply=shapes.Listed[shapes.DeliverySummary])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """List a webhook's deliveries. Newest first."""
        webhook, page = find_webhook(self.actor, slug), self.query(DeliveryPage)
        deliveries = log_of(webhook, page.status, page.cursor)[: page.limit + 1]
        return paged(self, page, list(deliveries), describe_deliveries, "id")


class DeliveryEndpoint(Endpoint):
    @operation("get_delivery", reply=shapes.Delivery)
    def get(self, request: Request, slug: str, id: UUID) -> HttpResponse:
        """Show a delivery, with its payload."""
        return reply(describe_delivery(find_delivery(find_webhook(self.actor, slug), id)))
