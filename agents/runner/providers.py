"""A connection as a pydantic-ai model, and what its errors mean for a case."""

import json
import os
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import cast

from pydantic_ai import ModelMessage, ModelMessagesTypeAdapter, ModelResponse, exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters

from agents.connections.models import Connection
from agents.connections.prices import stated_cost
from agents.connections.secrets import SecretUnreadable, redact, unseal
from agents.engine.settling import Settlement
from agents.engine.state import Hold
from agents.runner.journal import Cut
from agents.runner.tool_calls import outage
from core import jsontext, outbound
from core.addresses import PrivateAddress
from core.text import clip, storable
from queues.vocabulary import Cause

Cost = Decimal | None

# Anthropic needs a cap on each reply.
ANTHROPIC_REPLY_TOKENS = 8_192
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
    timeout: float

    @classmethod
    def of(cls, connection: Connection) -> "Endpoint":
        settings = connection.settings
        return cls(
            connection.slug,
            settings["provider"],
            settings["url"],
            settings["model"],
            connection.sealed_secret,
            connection.timeout_seconds,
        )


@lru_cache(maxsize=512)
def _model_for(endpoint: Endpoint) -> Model:
    # The SDKs read keys, organisations and headers from the environment, and would send the operator's to a tenant.
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            del os.environ[name]
    secret, client = unseal(endpoint.sealed_secret), outbound.client(timeout=endpoint.timeout)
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


def _settlement_for(error: Exception, hold: Hold, endpoint: Endpoint) -> Settlement:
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
    # llama.cpp says this with a 500, but waiting will not help.
    if "image input is not supported" in said:
        reason = f"{name} cannot read images. Give the agent a model that can, then retry. ({said})"
        return Settlement.failure(hold, Cause.MODEL_ERROR, reason)
    if isinstance(error, PASSING) or status in (408, 429) or status >= 500:
        return outage(hold, f"{name} is busy or out of reach. ({said})", getattr(error, "retry_after", None))
    return Settlement.failure(hold, Cause.MODEL_ERROR, f"{name} gave no usable reply. Check it, then retry. ({said})")


async def ask(
    hold: Hold, connection: Connection, messages: list[ModelMessage], parameters: ModelRequestParameters
) -> ModelResponse:
    endpoint = Endpoint.of(connection)
    try:
        return await model_request(_model_for(endpoint), messages, model_request_parameters=parameters)
    except Exception as error:
        raise Cut(_settlement_for(error, hold, endpoint)) from None


def cost_of(reply: ModelResponse, connection: Connection) -> Cost:
    if (stated := stated_cost(connection, reply.usage.input_tokens, reply.usage.output_tokens)) is not None:
        return stated
    # By the configured name, which is the one that a money cap was checked against.
    try:
        return replace(reply, model_name=connection.settings["model"]).cost().total_price
    except (LookupError, ValueError):
        return None


def dump_reply(reply: ModelResponse) -> str:
    """Not with `dump_json`, which refuses a lone surrogate."""
    text = json.dumps(ModelMessagesTypeAdapter.dump_python([reply]), default=str)
    return jsontext.replace_unstorable(text.encode()).decode()


def load_reply(text: str) -> ModelResponse:
    return cast(ModelResponse, ModelMessagesTypeAdapter.validate_json(text)[0])
