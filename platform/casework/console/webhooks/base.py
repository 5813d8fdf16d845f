from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from casework.console.page import Page
from casework.notices.webhooks.models import Webhook

ICONS = {Webhook.Kind.SIGNED.value: "http", Webhook.Kind.SLACK.value: "people", Webhook.Kind.TEAMS.value: "people"}


class RevealingPage(Page):
    """Shows a new secret in the reply to the POST that made it, since a redirect would have to keep it somewhere."""

    webhook: Webhook
    revealed: str | None = None

    def post(self, request: HttpRequest) -> HttpResponse:
        response = super().post(request)
        return render(request, "console/webhooks/secret.html", {"page": self}) if self.revealed else response
