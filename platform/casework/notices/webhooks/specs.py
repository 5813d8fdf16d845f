"""What an admin may say about a webhook."""

from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

import httpx2
from pydantic import AfterValidator, Field

from agents.connections.fields import check_reachable, origin
from casework.notices.composing import COMPOSERS
from casework.notices.webhooks.models import Webhook
from core.validation import STORABLE, Duration, Input, Slug
from queues.vocabulary import EventType

ALERT_TYPES = ("alert.opened", "alert.cleared")
URL_CHARS = 2_000
MOST_NAMED = 200
LONGEST_OVERLAP = timedelta(weeks=1)


def _check_url(url: str) -> str:
    """Unlike a connection's it may have a query, since all of it is sealed. No message repeats it."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
        usable = usable and bool(httpx2.URL(url).host)
    except (ValueError, httpx2.InvalidURL):
        usable = False
    if not usable:
        raise ValueError("Write a whole http or https address, such as https://service.example.com/hooks/casework.")
    if parts.username is not None or "#" in url:
        raise ValueError('Leave out any user, password or "#" part.')
    check_reachable(*origin(url)[1:])
    return url


def _check_overlap(overlap: timedelta) -> timedelta:
    if overlap > LONGEST_OVERLAP:
        raise ValueError("Use at most 1w.")
    return overlap


class WebhookSpec(Input):
    kind: Annotated[Webhook.Kind, Field(strict=False)] = Webhook.Kind.SIGNED
    # Left out, it stays as it is.
    url: Annotated[str, Field(max_length=URL_CHARS), AfterValidator(_check_url)] | None = None
    events: Annotated[list[Annotated[str, Field(max_length=100), STORABLE]], Field(max_length=MOST_NAMED)] = []
    queues: Annotated[list[Slug], Field(max_length=MOST_NAMED)] = []
    include_data: bool = False


class Rotation(Input):
    # For how long the old secret also signs.
    overlap: Annotated[Duration, AfterValidator(_check_overlap)] = timedelta(days=1)


def types_offered(kind: str) -> list[str]:
    """A chat channel hears only what people get notices of."""
    of_chat = COMPOSERS.keys() - {EventType.COMMENTED}
    return [*(type.value for type in EventType if kind == Webhook.Kind.SIGNED or type in of_chat), *ALERT_TYPES]


def family(type: str) -> str:
    return f"{type.partition('.')[0]}.*"


def types_wanted(webhook: Webhook) -> set[str]:
    named = set(webhook.event_types)
    return {type for type in types_offered(webhook.kind) if not named or named & {type, family(type)}}
