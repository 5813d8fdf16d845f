"""HTTP within an attempt: the secret, bounded reading, and what a status means."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

from agents.connections.attempts import Attempt
from agents.connections.outcomes import (
    CallError,
    CredentialRejected,
    OutcomeUnknown,
    ToolRefused,
    Unavailable,
    Unusable,
)
from core import jsontext, limits, outbound

LONGEST_RETRY_SECONDS = 86_400


class Oversized(Exception):
    def __init__(self, beginning: str) -> None:
        super().__init__(f"It sent more than {limits.ANSWER_BYTES // limits.MEGABYTE} MB.")
        self.beginning = beginning


def _secret_headers(attempt: Attempt) -> dict[str, str]:
    if not attempt.secret:
        return {}
    if attempt.settings.get("provider") == "anthropic":
        return {"X-API-Key": attempt.secret}
    match attempt.settings.get("auth"):
        case "header":
            return {attempt.settings["header"]: attempt.secret}
        case "basic":
            return {"Authorization": f"Basic {attempt.basic}"}
    return {"Authorization": f"Bearer {attempt.secret}"}


class Web:
    """Its sockets are its own: on a pooled one that had gone stale, a call that never arrived would look unknown."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._client = outbound.client(timeout=attempt.seconds)
        self._client.headers.update({"User-Agent": "Casework"} | _secret_headers(attempt))
        attempt.cleanup.push_async_callback(self._client.aclose)

    def request(
        self, method: str, url: str, headers: Mapping[str, str], body: object = None, *, is_the_call: bool = False
    ) -> AbstractAsyncContextManager[httpx2.Response]:
        return self._client.stream(
            method,
            url,
            headers={**headers} | ({} if body is None else {"Content-Type": "application/json"}),
            content=None if body is None else jsontext.encode(body),
            extensions={"trace": self._note_sending} if is_the_call else None,
        )

    async def _note_sending(self, event: str, details: object) -> None:
        self._attempt.sent |= event.endswith("send_request_headers.started")


def media_type(response: httpx2.Response) -> str:
    return response.headers.get("Content-Type", "").partition(";")[0].strip().lower()


async def chunks(response: httpx2.Response) -> AsyncIterator[bytes]:
    """The body, decompressed a piece at a time, up to the limit."""
    size = 0
    async with aclosing(response.aiter_bytes()) as pieces:
        async for piece in pieces:
            yield piece
            if (size := size + len(piece)) > limits.ANSWER_BYTES:
                raise Oversized("")


async def read_text(response: httpx2.Response) -> str:
    body = bytearray()

    def decoded() -> str:
        try:
            return body.decode(response.charset_encoding or "utf-8", "replace").encode(errors="replace").decode()
        except (LookupError, ValueError):
            return body.decode(errors="replace")

    try:
        async for piece in chunks(response):
            body += piece
    except Oversized:
        raise Oversized(decoded()) from None
    return decoded()


def retry_after_of(response: httpx2.Response) -> float | None:
    asked = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, TypeError, OverflowError):
        wait = int(asked) if asked.isdigit() else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
        return min(max(wait, 0), LONGEST_RETRY_SECONDS)
    return None


async def read_complaint(response: httpx2.Response) -> str:
    """The body of a refusal. Its status is what counts, so a body that cannot be read is left out."""
    with suppress(Oversized, httpx2.HTTPError):
        return "" if media_type(response) == "text/html" else (await read_text(response)).strip()
    return ""


def failure(response: httpx2.Response, complaint: str, *, to_the_call: bool) -> CallError:
    """What a status other than 2xx means: in answer to the call itself, or to a request that has no effect."""
    status, retry_after = response.status_code, retry_after_of(response)
    said = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip() + (f": {complaint}" if complaint else ".")
    if status == 429 or (status == 403 and retry_after is not None):
        return Unavailable(f"The service asks for fewer calls. It answered {said}", retry_after=retry_after)
    if status in (401, 403):
        return CredentialRejected(f"The service wants a valid secret. It answered {said}")
    if 300 <= status < 400:
        moved = f"The service redirects to {response.headers.get('Location', 'elsewhere')}, and that is never followed."
        # These two are also how a service says "done; see over there".
        if to_the_call and status in (302, 303) and response.request.method not in ("GET", "HEAD"):
            return OutcomeUnknown(moved)
        return Unusable(f"{moved} Correct the connection's address.")
    if not to_the_call:
        return Unavailable(f"The service answered {said}", retry_after=retry_after)
    # A gateway also says 503 or 408 when the service behind it stopped half-way.
    kind = ToolRefused if 400 <= status < 500 and status not in (408, 499) else OutcomeUnknown
    return kind(f"The service answered {said}")
