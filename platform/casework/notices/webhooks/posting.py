"""One POST: signed, guarded, and bounded in time and size. Nothing here touches the database."""

import asyncio
import time
from contextlib import aclosing
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

import httpx2
import standardwebhooks

from agents.connections.secrets import HIDDEN, SHORT_SECRET_CHARS, spellings, unseal
from agents.connections.web import media_type, retry_after_of
from casework.notices.composing import one_line
from casework.notices.webhooks.models import Webhook
from core import outbound
from core.addresses import PrivateAddress
from core.jsontext import JsonObject

ANSWER_SECONDS = 15
ANSWER_BYTES = 16 * 1024
# These say "not now", whatever was sent.
BUSY = (408, 429, 502, 503, 504)


class Answer(NamedTuple):
    # None if no answer came.
    status: int | None = None
    # Blank if it was delivered.
    error: str = ""
    retry_after: float | None = None
    milliseconds: int = 0

    @property
    def says_stop(self) -> bool:
        return bool(self.error) and (self.status in (*BUSY, 410) or self.retry_after is not None)

    def as_try(self, at: datetime) -> JsonObject:
        return {"at": at, "status": self.status, "error": self.error or None, "milliseconds": self.milliseconds}


class Line:
    """The way to one webhook. Making one raises `SecretUnreadable` if this host lacks the key."""

    def __init__(self, webhook: Webhook, now: datetime) -> None:
        overlaps = webhook.old_secret_until is not None and webhook.old_secret_until > now
        sealed = [webhook.sealed_secret, webhook.sealed_old_secret if overlaps else ""]
        self._secrets = [unseal(each) for each in sealed if each]
        self._signers = [standardwebhooks.Webhook(secret) for secret in self._secrets]
        self._url = httpx2.URL(unseal(webhook.sealed_url))
        self.client = outbound.client(timeout=ANSWER_SECONDS)

    def _headers(self, id: UUID, body: bytes) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "User-Agent": "Casework", "Accept-Encoding": "identity"}
        if not self._signers:
            return headers
        now = datetime.now(UTC)
        return headers | {
            "webhook-id": str(id),
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signer.sign(str(id), now, body.decode()) for signer in self._signers),
        }

    async def post(self, id: UUID, body: bytes) -> Answer:
        began, response, beginning, trouble = time.monotonic(), None, bytearray(), ""
        request = httpx2.Request("POST", self._url, headers=self._headers(id, body), content=body)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                response = await self.client.send(request, stream=True)
                # Read to its end if that is near, so that the connection can be used again.
                async with aclosing(response), aclosing(response.aiter_raw()) as pieces:
                    async for piece in pieces:
                        beginning += piece
                        if len(beginning) > ANSWER_BYTES:
                            break
        except (TimeoutError, httpx2.TimeoutException):
            trouble = "It did not answer in time."
        except PrivateAddress as error:
            trouble = str(error)
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            trouble = f"It could not be reached: {self._quoted(str(error) or type(error).__name__)}"
        milliseconds = round((time.monotonic() - began) * 1000)
        # Once a status has come, it is what counts.
        if response is None:
            return Answer(None, trouble, None, milliseconds)
        if response.is_success:
            return Answer(response.status_code, "", None, milliseconds)
        return Answer(response.status_code, self._refusal(response, beginning), retry_after_of(response), milliseconds)

    def _refusal(self, response: httpx2.Response, body: bytearray) -> str:
        status = f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}".strip()
        if 300 <= response.status_code < 400:
            return f"It answered {status}. Redirects are not followed, so correct the URL."
        complaint = "" if media_type(response) == "text/html" else self._quoted(body.decode(errors="replace"))
        return f"It answered {status}" + (f": {complaint}" if complaint else ".")

    def _quoted(self, text: str) -> str:
        """Services repeat the URL that they refuse."""
        tokens = [*urlsplit(str(self._url)).path.split("/"), *self._url.params.values()]
        hidden = [*self._secrets, *(token for token in tokens if len(token) >= SHORT_SECRET_CHARS)]
        return one_line(spellings(*hidden).sub(HIDDEN, text))
