"""A connection as a pydantic-ai model, and what its errors mean for a case."""

import os
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

from pydantic_ai import exceptions
from pydantic_ai.models import Model

from agents.connections.models import Connection
from agents.connections.secrets import SecretUnreadable, redact, unseal
from agents.engine.orders import Ending
from agents.engine.settling import Settlement
from agents.engine.state import Hold
from core import outbound
from core.addresses import PrivateAddress
from core.text import clip, storable
from queues.vocabulary import Cause

REPLY_SECONDS = 600
# Anthropic needs a cap on each reply.
ANTHROPIC_REPLY_TOKENS = 8_192
OUTAGE_POSTPONE = timedelta(minutes=1)
LONGEST_OUTAGE_POSTPONE = timedelta(hours=1)
PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
)


@dataclass(frozen=True)
class Endpoint:
    slug: str
    provider: str
    url: str
    model: str
    sealed_secret: str

    @classmethod
    def of(cls, connection: Connection) -> "Endpoint":
        settings = connection.settings
        return cls(connection.slug, settings["provider"], settings["url"], settings["model"], connection.sealed_secret)


@lru_cache(maxsize=512)
def model_for(endpoint: Endpoint) -> Model:
    # The SDKs read keys, organisations and headers from the environment, and would send the operator's to a tenant.
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            del os.environ[name]
    secret, client = unseal(endpoint.sealed_secret), outbound.client(timeout=REPLY_SECONDS)
    if endpoint.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        base_url = endpoint.url.rstrip("/").removesuffix("/v1")
        anthropic = AnthropicProvider(api_key=secret, base_url=base_url, http_client=client)
        return AnthropicModel(endpoint.model, provider=anthropic, settings={"max_tokens": ANTHROPIC_REPLY_TOKENS})

    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    if endpoint.provider == "openai":
        return OpenAIChatModel(
            endpoint.model, provider=OpenAIProvider(endpoint.url, api_key=secret, http_client=client)
        )
    provider = OpenAICompatibleProvider(endpoint.provider, base_url=endpoint.url, api_key=secret, http_client=client)
    return OpenAIChatModel(endpoint.model, provider=provider)


def settlement_for(error: Exception, hold: Hold, endpoint: Endpoint) -> Settlement:
    """Postpone for what will pass by itself; fail for what needs a person."""
    name = f'The model connection "{endpoint.slug}"'
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, PrivateAddress):
            return Settlement.failure(hold, Cause.CONNECTION, f"{name} may not be used. {cause}")
        if isinstance(cause, SecretUnreadable):
            return Settlement.failure(hold, Cause.CREDENTIAL, f"{name} cannot be used. {cause}")
        cause = cause.__cause__ or cause.__context__
    said = storable(clip(redact(str(error), unseal(endpoint.sealed_secret)), 500))
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else 0
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return Settlement.failure(hold, Cause.CREDENTIAL, f"{name} is out of credit. Add some, then retry. ({said})")
    if status in (401, 403):
        return Settlement.failure(hold, Cause.CREDENTIAL, f"{name} rejected its key. Replace it, then retry. ({said})")
    if isinstance(error, PASSING) or status in (408, 429) or status >= 500:
        asked = timedelta(seconds=min(getattr(error, "retry_after", None) or 0, LONGEST_OUTAGE_POSTPONE.seconds))
        reason = f"{name} is busy or out of reach. ({said})"
        return Settlement(
            hold, Ending(ending="postpone", until=max(asked, OUTAGE_POSTPONE), reason=reason), outage=True
        )
    return Settlement.failure(hold, Cause.MODEL_ERROR, f"{name} gave no usable reply. Check it, then retry. ({said})")
