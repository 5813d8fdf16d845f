import logging
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from core import db
from core.errors import Problem

logger = logging.getLogger(__name__)

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class _Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)


class UnknownProxy(_Middleware):
    """Says what is wrong, where the redirect to https would otherwise go round for ever."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if (
            settings.SECURE_SSL_REDIRECT
            and not request.is_secure()
            and request.headers.get("X-Forwarded-Proto") == "https"
        ):
            advice = "Casework does not trust this proxy. Its operator can add its address to FORWARDED_ALLOW_IPS."
            logger.warning("%s It is %s.", advice, request.META.get("REMOTE_ADDR"))
            return HttpResponse(advice, status=400, content_type="text/plain")
        return self.get_response(request)


class ContentSecurityPolicy(_Middleware):
    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response


class ProblemPages(_Middleware):
    """Shows a refusal that no form caught, or an outage, as a page. The API answers its own."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Problem):
            template = f"{error.status if error.status in (403, 404) else 400}.html"
            if error.code == "workspace_suspended":
                template = "accounts/suspended.html"
            return HttpResponse(render_to_string(template, {"detail": error.detail}), status=error.status)
        if isinstance(error, db.OUTAGE_ERRORS):
            logger.warning("The database is out of reach: %s", error)
            return HttpResponse(render_to_string("503.html"), status=503, headers={"Retry-After": "1"})
        return None
