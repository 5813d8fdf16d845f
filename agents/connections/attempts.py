"""One try at a connection: its secret, its deadline, and what a failure means, given how far it got."""

import asyncio
import base64
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from agents.connections.models import Connection
from agents.connections.outcomes import CallError, CredentialRejected, OutcomeUnknown, Unavailable, Unusable
from agents.connections.results import Scrubber
from agents.connections.secrets import SecretUnreadable, spellings, unseal
from core.addresses import PrivateAddress
from core.jsontext import JsonObject
from core.text import clip

MESSAGE_CHARS = 2_000


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


class Attempt:
    def __init__(self, connection: Connection, seconds: float) -> None:
        self.settings: JsonObject = connection.settings
        self.seconds = seconds
        try:
            self.secret = secret = unseal(connection.sealed_secret)
        except SecretUnreadable as error:
            raise CredentialRejected(str(error)) from None
        user = self.settings.get("username")
        # Services that take a key by basic authentication want it in the user's place.
        self.basic = _base64(f"{user}:{secret}" if user else f"{secret}:")
        encoded = (self.basic, _base64(secret), _base64(f"\0{user}\0{secret}")) if secret else ()
        self.scrub = Scrubber(spellings(secret, *encoded))
        # Set just before the first byte that could have an effect leaves.
        self.sent = False
        # Closed after the deadline is lifted, so that a slow goodbye cannot cost a result.
        self.cleanup = AsyncExitStack()

    def explain(self, error: Exception) -> CallError:
        if isinstance(error, CallError):
            return error
        causes = _causes(error)
        timed_out = any(isinstance(cause, TimeoutError) for cause in causes)
        said = next(filter(None, map(str, causes)), type(error).__name__)
        if self.sent:
            what = f"no answer came within {self.seconds:g} s" if timed_out else f"its answer was lost ({said})"
            return OutcomeUnknown(f"The call was sent, but {what}.")
        for cause in causes:
            if isinstance(cause, PrivateAddress):
                return Unusable(str(cause))
            if isinstance(cause, ssl.SSLCertVerificationError):
                return Unusable(f"The service's TLS certificate is not trusted: {cause.verify_message}.")
        if any(isinstance(cause, ConnectionRefusedError) for cause in causes):
            return Unavailable("The service refused the connection. Check its address, and that it is running.")
        return Unavailable(
            "The service did not answer in time." if timed_out else f"The service is out of reach: {said}"
        )


def _causes(error: BaseException | None) -> list[BaseException]:
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes


@asynccontextmanager
async def attempting(connection: Connection, seconds: float | None = None) -> AsyncIterator[Attempt]:
    """Whatever goes wrong inside comes out as a CallError that is safe to store."""
    attempt = Attempt(connection, seconds or connection.timeout_seconds)
    try:
        async with attempt.cleanup, asyncio.timeout(attempt.seconds):
            yield attempt
    except Exception as error:
        explained = attempt.explain(error)
        explained.args = (clip(attempt.scrub.text(str(explained)), MESSAGE_CHARS),)
        # The cause may quote the secret, and would be logged with the traceback.
        raise explained from None
