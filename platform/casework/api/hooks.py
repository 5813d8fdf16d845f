"""Where webhooks are delivered. The trigger's own secret stands in for an API key."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.urls import path, re_path
from rest_framework.request import Request

from casework.api.base import Endpoint, reply
from casework.triggers.deliveries import BODY_BYTES, NO_WEBHOOK, find_webhook, receive
from core.errors import NotFound


class _Keyless(Endpoint):
    def get_authenticators(self) -> list[Any]:
        return []

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if "id" not in kwargs:
            raise NotFound(NO_WEBHOOK)


class HookEndpoint(_Keyless):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Some senders look before they deliver."""
        find_webhook(id)
        return reply({"detail": "This webhook takes deliveries by POST."})

    def post(self, request: Request, id: UUID) -> HttpResponse:
        headers = {name.lower(): text for name, text in request.headers.items()}
        if token := request.GET.get("token"):
            headers["x-casework-token"] = token
        result = receive(find_webhook(id), request._request.read(BODY_BYTES + 1), headers)
        return reply({"outcome": result.outcome, "code": result.code, "detail": result.detail, "case": result.case_id})


urlpatterns = [
    path("<uuid:id>", HookEndpoint.as_view()),
    path("<uuid:id>/", HookEndpoint.as_view()),
    re_path("", _Keyless.as_view()),
]
