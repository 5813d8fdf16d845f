"""What a model connection's tokens cost."""

from contextlib import suppress
from decimal import Decimal

from agents.connections.models import Connection

TOKENS_PRICED = 1_000_000


def stated_cost(connection: Connection, input_tokens: int, output_tokens: int) -> Decimal | None:
    """In dollars, by the connection's own prices. None if it states none."""
    if (prices := connection.settings.get("prices")) is None:
        return None
    return (Decimal(prices["input"]) * input_tokens + Decimal(prices["output"]) * output_tokens) / TOKENS_PRICED


def has_price(connection: Connection) -> bool:
    settings = connection.settings
    if "prices" in settings or connection.kind != "model":
        return "prices" in settings
    # Its tables take a while to load.
    from genai_prices import Usage, calc_price

    # By address and then by provider, as pydantic-ai prices a reply.
    usage = Usage(input_tokens=1, output_tokens=1)
    with suppress(LookupError):
        return bool(calc_price(usage, settings["model"], provider_api_url=settings["url"]))
    with suppress(LookupError):
        return bool(calc_price(usage, settings["model"], provider_id=settings["provider"]))
    return False
