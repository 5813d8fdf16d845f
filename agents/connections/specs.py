from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from core import addresses
from core.validation import Input, Name

DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


def _check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        usable = False
    if not usable or not parts.hostname:
        raise ValueError("Write a whole http or https address, such as https://models.example.com/v1.")
    if parts.username is not None or parts.query or parts.fragment:
        raise ValueError(
            'Leave out any user, password, "?" or "#" part. A key belongs in "secret", which is encrypted.'
        )
    try:
        addresses.check_without_lookup(parts.hostname)
    except addresses.PrivateAddress as error:
        raise ValueError(str(error)) from None
    return url


def _check_secret(secret: str) -> str:
    secret = secret.strip()
    if not (secret.isascii() and secret.isprintable()):
        raise ValueError("A secret is one line of ASCII characters. Check what was pasted.")
    return secret


Url = Annotated[str, Field(max_length=2_000), AfterValidator(_check_url)]
Secret = Annotated[str, Field(max_length=8_000), AfterValidator(_check_secret)]


class ModelConnection(Input):
    kind: Literal["model"]
    provider: Literal["openai", "anthropic", "openai-compatible"]
    model: Name
    url: Url | None = None
    # Left out, the stored secret stays.
    secret: Secret | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _default_url(self) -> Self:
        self.url = self.url or DEFAULT_URLS.get(self.provider)
        return self
