from collections import defaultdict
from functools import cached_property
from typing import Annotated, Any

from django import forms
from django.contrib import messages
from pydantic import Field

from casework.console.forms import ActionForm, fingerprint
from casework.console.page import Page
from casework.console.settings.base import AdminForm, Ticks
from casework.console.webhooks.base import ICONS, RevealingPage
from casework.notices.webhooks.describing import describe_webhook
from casework.notices.webhooks.managing import find_webhook, save_webhook, set_up_of, webhooks_of
from casework.notices.webhooks.models import Webhook
from casework.notices.webhooks.specs import WebhookSpec, family, types_offered
from core.errors import Conflict
from core.jsontext import JsonObject
from core.validation import Input, parse

ABOUT = {
    Webhook.Kind.SIGNED: "Tell your own system of case, run and request events.",
    Webhook.Kind.SLACK: "Post notices to a channel, through an incoming webhook.",
    Webhook.Kind.TEAMS: "Post notices to a channel, through a Workflows webhook.",
}
URL_HELP = {
    Webhook.Kind.SIGNED: "Each event is sent there as a signed POST.",
    Webhook.Kind.SLACK: "In your Slack app, under Incoming Webhooks, add a webhook for the channel and copy its URL.",
    Webhook.Kind.TEAMS: "In the channel’s Workflows, add one that posts when a webhook request is received.",
}


class WebhooksPage(Page):
    template = "console/webhooks/list.html"
    kinds = [{"kind": kind, "about": about, "icon": ICONS[kind]} for kind, about in ABOUT.items()]

    def load(self) -> None:
        self.rows = [
            describe_webhook(each) | {"label": each.get_kind_display(), "icon": ICONS[each.kind]}
            for each in webhooks_of(self.actor).order_by("slug")
        ]


class WebhookForm(AdminForm):
    slug = forms.CharField(label="Name", required=False, help_text="Lower-case letters, digits and dashes.")
    url = forms.CharField(
        label="URL", required=False, help_text="Where to send.", widget=forms.TextInput({"autocomplete": "off"})
    )
    events = Ticks()
    queues = Ticks()
    include_data = forms.BooleanField(required=False)
    seen = forms.CharField(required=False, widget=forms.HiddenInput)


class _New(Input):
    kind: Annotated[Webhook.Kind, Field(strict=False)] = Webhook.Kind.SIGNED


class EditorPage(RevealingPage):
    template = "console/webhooks/editor.html"
    form_classes = {"save": WebhookForm}

    def load(self) -> None:
        webhooks_of(self.actor)
        self.slug: str = self.kwargs.get("slug", "")
        self.saved: JsonObject = set_up_of(find_webhook(self.actor, self.slug)) if self.slug else {}
        self.kind = Webhook.Kind(self.saved.get("kind") or self.query(_New).kind)
        self.url_help = URL_HELP[self.kind]

    @cached_property
    def forms(self) -> dict[str, ActionForm]:
        form = WebhookForm("save")
        form.initial = self.saved | {"seen": fingerprint(self.saved)}
        return {"save": form}

    @property
    def families(self) -> list[tuple[str, list[str]]]:
        families = defaultdict(list)
        for type in types_offered(self.kind):
            families[family(type)].append(type)
        return list(families.items())

    def on_save(self, form: WebhookForm) -> str:
        typed: dict[str, Any] = form.filled()
        slug = typed.pop("slug", "")
        if typed.pop("seen", "") != fingerprint(self.saved):
            raise Conflict("Someone changed this webhook after you opened it. Reload the page to see how it is now.")
        spec = parse(WebhookSpec, typed | {"kind": self.kind})
        self.webhook, _, self.revealed = save_webhook(
            actor=self.actor, slug=self.slug or slug, spec=spec, only_new=not self.slug
        )
        if not self.revealed:
            messages.success(self.request, "Saved.")
        return self.url("webhook", self.webhook.slug)
