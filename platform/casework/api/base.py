"""What every endpoint shares: the key, JSON in and out, problem documents and Idempotency-Key."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import HttpResponse
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.views import APIView

from agents.engine.room import BacklogFull
from casework.api import rate_limits
from casework.api.declaring import Operation, declared_by
from core import db, idempotency, jsontext, limits
from core.errors import Invalid, Problem, TooLarge
from core.text import storable
from core.validation import Input, Schema, parse
from workspaces.actor import Actor
from workspaces.api_keys import actor_for_key

logger = logging.getLogger(__name__)


def reply(content: object, status: int = 200) -> HttpResponse:
    return HttpResponse(jsontext.encode(content), status=status, content_type="application/json")


def _problem(status: int, code: str, detail: str) -> Problem:
    problem = Problem(detail, code=code)
    problem.status = status
    return problem


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case RequestDataTooBig():
            return TooLarge(f"A body holds at most {limits.JSON_BODY_BYTES // limits.MEGABYTE} MB. Send it in parts.")
        case SuspiciousOperation():
            return Problem("The request is malformed, or has too many fields.")
        case exceptions.APIException():
            return _problem(error.status_code, error.default_code, str(error.detail))
        case _ if db.is_outage(error):
            logger.warning("The database is out of reach: %s", error)
            return _problem(503, "unavailable", "The database is out of reach. Try again shortly.")
    logger.error("A request failed", exc_info=error)
    return _problem(500, "internal_error", "Casework hit an error of its own. It is in the server's log.")


class _BearerKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Actor]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        actor = actor_for_key(secret.strip()) if scheme.lower() == "bearer" else None
        if actor is None or actor.membership is None:
            raise _problem(401, "unauthenticated", 'Send a valid API key, as "Authorization: Bearer KEY".')
        return actor.membership.user, actor


class _FirstParser(BaseContentNegotiation):
    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0] if request.content_type.startswith("multipart/form-data") else None

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return None, "application/json"


class Endpoint(APIView):
    authentication_classes = (_BearerKey,)
    permission_classes = ()
    parser_classes = (MultiPartParser,)
    renderer_classes = ()
    content_negotiation_class = _FirstParser
    metadata_class = None

    actor: Actor
    request: Request
    # Mid-run, text that cannot be stored is replaced and not refused, so that the case still ends.
    mid_run = False
    operation: Operation | None = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        self.actor = request.auth  # type: ignore[assignment]
        self.operation = declared_by(getattr(self, str(request.method).lower(), None))
        if self.operation:
            self._count_call(self.operation)
            self._refuse_undeclared(self.operation)
        key = request.META.get("HTTP_IDEMPOTENCY_KEY")
        if key is not None and request.method == "POST" and (post := getattr(self, "post", None)):
            setattr(self, "post", partial(self._once, key, post))  # noqa: B010

    def _count_call(self, operation: Operation) -> None:
        # A claim that is held open runs many times in one scope, and counts once.
        scope = self.request.META.get("asgi.scope", {})
        if self.actor.api_key and not scope.get("casework.counted"):
            scope["casework.counted"] = True
            rate_limits.spend(self.actor.api_key.id, costly=operation.costly)

    def _refuse_undeclared(self, operation: Operation) -> None:
        """A call that ignored a filter or an option would do the wrong thing in silence."""
        request = self.request
        if request.GET and not operation.query:
            where = "its fields in the body, not" if operation.bodies else "no fields"
            raise Invalid.field(storable(next(iter(request.GET))[:100]), f"This call takes {where} in the URL.")
        if request.method not in ("GET", "HEAD") and not operation.bodies:
            parse(Input, self.json())

    def _once(self, key: str, post: Callable[..., HttpResponse], request: Request, **path: Any) -> HttpResponse:
        if not 0 < len(key) <= limits.KEY_CHARS:
            raise Invalid.field("Idempotency-Key", f"Use 1 to {limits.KEY_CHARS} characters.")

        def act() -> idempotency.Reply:
            response = post(request, **path)
            return response.status_code, response.content

        assert self.actor.api_key
        status, body = idempotency.once(
            workspace_id=self.actor.workspace.id,
            # Per API key, so that a stored reply never reaches a key with fewer rights.
            key=f"{self.actor.api_key.id}:{key}",
            request_digest=self._request_digest(),
            act=act,
        )
        return HttpResponse(body, status=status, content_type="application/json")

    def _request_digest(self) -> bytes:
        request = self.request
        digest = hashlib.sha256(request.get_full_path().encode() + b"\n")
        if request.content_type.startswith("multipart/form-data"):
            # By content, since a client picks a new boundary each time it sends.
            digest.update(jsontext.encode_sorted(dict(request.POST.lists())))
            for upload in request.FILES.getlist("file"):
                digest.update(jsontext.encode(upload.name))
                for chunk in upload.chunks():
                    digest.update(chunk)
                upload.seek(0)
        else:
            digest.update(request.body)
        return digest.digest()

    def handle_exception(self, exc: Exception) -> Any:
        problem = _as_problem(exc)
        headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(problem.status)
        if isinstance(problem, BacklogFull | rate_limits.RateLimited):
            headers = {"Retry-After": str(problem.retry_after)}
        content = jsontext.encode(problem.document())
        return HttpResponse(content, status=problem.status, content_type="application/problem+json", headers=headers)

    def json(self) -> Any:
        """The body as JSON, whatever its Content-Type: curl calls it a form unless told otherwise."""
        if self.request.content_type.startswith("multipart/form-data"):
            raise Invalid.field("body", "Send JSON, not a form.", code="malformed_json")
        try:
            return jsontext.read_untrusted(
                self.request.body.strip() or b"{}", substitute=self.mid_run, unique_names=True
            )
        except ValueError as error:
            raise Invalid.field("body", f"This is not valid JSON. {error}", code="malformed_json") from None

    def body(self, schema: type[Schema]) -> Schema:
        assert not self.operation or schema in self.operation.bodies, "This body is not the one declared."
        return parse(schema, self.json())

    def query(self, schema: type[Schema]) -> Schema:
        assert not self.operation or schema is self.operation.query, "This query is not the one declared."
        for name, values in self.request.GET.lists():
            if len(values) > 1:
                raise Invalid.field(name[:100], "Give this only once.")
        return parse(schema, self.request.GET.dict())
