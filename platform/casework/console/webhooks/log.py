from functools import cached_property
from typing import Annotated

from django import forms
from django.contrib import messages
from pydantic import Field

from casework.console.forms import ActionForm, fingerprint
from casework.console.live.regions import Block, Region, Rows
from casework.console.page import Page
from casework.console.settings.base import AdminForm
from casework.console.webhooks.base import RevealingPage
from casework.notices.webhooks import managing, resending
from casework.notices.webhooks.describing import (
    describe_deliveries,
    describe_delivery,
    describe_webhook,
    find_delivery,
    log_of,
)
from casework.notices.webhooks.models import Delivery
from casework.notices.webhooks.payloads import TEST
from casework.notices.webhooks.recording import topic
from casework.notices.webhooks.specs import Rotation
from core import jsontext
from core.errors import Conflict, Problem
from core.jsontext import JsonObject
from core.validation import Id, Input, parse

OVERLAPS = {"1d": "For a day", "1h": "For an hour", "1w": "For a week", "0s": "No longer: it has leaked"}


class _Listing(Input):
    status: Annotated[Delivery.Status, Field(strict=False)] | None = None
    before: Id | None = None


class RotateForm(AdminForm):
    overlap = forms.ChoiceField(label="The old secret also signs", choices=list(OVERLAPS.items()))
    seen = forms.CharField(widget=forms.HiddenInput)


class WebhookPage(RevealingPage):
    template = "console/webhooks/page.html"
    form_classes = {"rotate": RotateForm} | dict.fromkeys(("test", "off", "on", "redeliver", "delete"), AdminForm)
    size = 50
    statuses = Delivery.Status.choices

    def load(self) -> None:
        self.webhook = managing.find_webhook(self.actor, self.kwargs["slug"])
        self.listing = self.query(_Listing)
        self.here = self.url("webhook", self.webhook.slug)

    def topics(self) -> list[str]:
        return [topic(self.webhook.id)]

    def regions(self) -> dict[str, Region]:
        listed = self.log[: self.size]
        held = set(self.held.get("rows", ())) - {row["id"] for row in listed}
        left = describe_deliveries(list(self.webhook.deliveries.filter(id__in=held)))
        return {
            "state": Block("console/webhooks/state.html"),
            "rows": Rows("console/webhooks/row.html", listed, left),
            "pager": Block("console/webhooks/pager.html"),
        }

    @cached_property
    def forms(self) -> dict[str, ActionForm]:
        forms = {name: form(name) for name, form in self.form_classes.items()}
        forms["rotate"].initial = {"seen": fingerprint(self.webhook.sealed_secret)}
        return forms

    @cached_property
    def facts(self) -> JsonObject:
        return describe_webhook(self.webhook)

    @cached_property
    def log(self) -> list[JsonObject]:
        """It holds one more if another page follows."""
        deliveries = log_of(self.webhook, self.listing.status, self.listing.before)
        return describe_deliveries(list(deliveries[: self.size + 1]))

    @property
    def older_than(self) -> object:
        return self.log[self.size - 1]["id"] if len(self.log) > self.size else None

    def on_test(self, form: AdminForm) -> str:
        if error := resending.send_test(actor=self.actor, webhook=self.webhook).tries[0]["error"]:
            raise Problem(f"The test failed. {error}")
        messages.success(self.request, "The test was delivered.")
        return self.here

    def on_off(self, form: AdminForm) -> str:
        managing.switch_off(actor=self.actor, webhook=self.webhook)
        return self.here

    def on_on(self, form: AdminForm) -> str:
        managing.switch_on(actor=self.actor, webhook=self.webhook)
        return self.here

    def on_redeliver(self, form: AdminForm) -> str:
        number = resending.redeliver_failed(actor=self.actor, webhook=self.webhook)
        messages.success(self.request, f"{number:,} will be sent again.")
        return self.here

    def on_rotate(self, form: RotateForm) -> str:
        # Reloading the page that shows the secret would replace it again, and end the old one's overlap.
        if form.cleaned_data["seen"] != fingerprint(self.webhook.sealed_secret):
            raise Conflict("The secret has been replaced since you opened this page. Open the webhook again.")
        rotation = parse(Rotation, {"overlap": form.cleaned_data["overlap"]})
        self.revealed = managing.rotate_secret(actor=self.actor, webhook=self.webhook, rotation=rotation)
        return self.here

    def on_delete(self, form: AdminForm) -> str:
        managing.delete_webhook(actor=self.actor, webhook=self.webhook)
        return self.url("webhooks")


class DeliveryPage(Page):
    template = "console/webhooks/delivery.html"
    form_classes = {"redeliver": AdminForm}

    def load(self) -> None:
        self.webhook = managing.find_webhook(self.actor, self.kwargs["slug"])
        self.delivery = find_delivery(self.webhook, self.kwargs["id"])
        self.is_test = self.delivery.type == TEST

    def topics(self) -> list[str]:
        return [topic(self.webhook.id)]

    def regions(self) -> dict[str, Region]:
        return {"tries": Block("console/webhooks/tries.html")}

    @cached_property
    def facts(self) -> JsonObject:
        return describe_delivery(self.delivery)

    @property
    def payload(self) -> JsonObject | None:
        """As the receiver reads it: ids and times are text."""
        return jsontext.loads(jsontext.encode(self.facts["payload"]))  # type: ignore[no-any-return]

    def on_redeliver(self, form: AdminForm) -> str:
        resending.redeliver(actor=self.actor, delivery=self.delivery)
        return self.url("delivery", self.webhook.slug, self.delivery.id)
