"""The checked values that connections are made of."""

import ipaddress
import re
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, WithJsonSchema

from core import addresses, durations, limits
from core.jsontext import Number
from core.validation import Duration

_LABEL = "[A-Za-z0-9_](?:[A-Za-z0-9_-]{0,61}[A-Za-z0-9])?"
_DOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
# No "%", "!" or quotes, with which a relay can be sent on to another domain, and no "?", which starts an encoded word.
_ATOM = "[A-Za-z0-9#$&'*+/=^_`{|}~-]+"
DOT_ATOM = rf"{_ATOM}(?:\.{_ATOM})*"
LONGEST_ADDRESS = 254
# These frame or route a request, or are the platform's to set.
_RESERVED_HEADER = re.compile(
    "host|connection|upgrade|expect|te|trailer|keep-alive|idempotency-key|accept-encoding|transfer-encoding|forwarded"
    "|content-(length|type|encoding)|(proxy|x-forwarded|x-original|x-rewrite|x-http-method|x-method)(-.*)?"
)


def origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def check_reachable(host: str, port: int) -> None:
    try:
        addresses.check_without_lookup(host, port)
    except addresses.PrivateAddress as error:
        raise ValueError(str(error)) from None


def _check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        usable = False
    if not usable or not parts.hostname:
        raise ValueError("Write a whole http or https address, such as https://service.example.com/v1.")
    if parts.username is not None or "?" in url or "#" in url:
        raise ValueError(
            'Leave out any user, password, "?" or "#" part. A key belongs in "secret", which is encrypted.'
        )
    check_reachable(*origin(url)[1:])
    return url


def _check_host(host: str) -> str:
    if not re.fullmatch(_DOMAIN, host):
        try:
            ipaddress.IPv6Address(host)
        except ValueError:
            raise ValueError("Write only the host's name, such as smtp.example.com.") from None
    return host.lower()


def _check_domain(domain: str) -> str:
    if not re.fullmatch(_DOMAIN, domain):
        raise ValueError('Write only the part after the "@", such as example.com.')
    return domain.lower()


def check_mail_address(address: str) -> str:
    if len(address) > LONGEST_ADDRESS or not re.fullmatch(f"{DOT_ATOM}@{_DOMAIN}", address):
        raise ValueError("Write one plain email address, such as billing@example.com.")
    return address


def check_header_name(name: str) -> str:
    if not re.fullmatch("[A-Za-z0-9_-]{1,100}", name):
        raise ValueError('A header\'s name has only letters, digits, "-" and "_", as in X-API-Key.')
    if _RESERVED_HEADER.fullmatch(name.lower().replace("_", "-")):
        raise ValueError(f"The {name} header cannot be set.")
    return name


def _check_line(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError("Write one line of text.")
    return text


def _check_secret(secret: str) -> str:
    secret = secret.strip()
    if not (secret.isascii() and secret.isprintable()):
        raise ValueError("A secret is one line of ASCII characters. Check what was pasted.")
    return secret


def _check_timeout(timeout: timedelta) -> timedelta:
    if not timedelta() < timeout <= limits.CALL_TIMEOUT:
        raise ValueError(f"Use a time from 1s to {durations.spell(limits.CALL_TIMEOUT)}.")
    return timeout


def _between(least: str, most: int) -> AfterValidator:
    def check(value: object) -> int | Decimal:
        number = Number(repr(value)) if isinstance(value, float) else value
        if isinstance(number, bool) or not isinstance(number, int | Decimal) or not Decimal(number).is_finite():
            raise ValueError("This must be a number, such as 2 or 0.5.")
        if not Decimal(least) <= number <= most:
            raise ValueError(f"Use a number from {least} to {most:,}.")
        return number

    return AfterValidator(check)


Url = Annotated[str, Field(max_length=2_000), AfterValidator(_check_url)]
Host = Annotated[str, Field(max_length=LONGEST_ADDRESS), AfterValidator(_check_host)]
Domain = Annotated[str, Field(max_length=LONGEST_ADDRESS), AfterValidator(_check_domain)]
MailAddress = Annotated[str, AfterValidator(check_mail_address)]
HeaderName = Annotated[str, AfterValidator(check_header_name)]
Line = Annotated[str, Field(max_length=limits.NAME_CHARS), AfterValidator(_check_line)]
Secret = Annotated[str, Field(max_length=8_000), AfterValidator(_check_secret)]
Timeout = Annotated[Duration, AfterValidator(_check_timeout)]
Rate = Annotated[
    Any, _between("0.001", 10_000), WithJsonSchema({"type": "number", "minimum": 0.001, "maximum": 10_000})
]
Price = Annotated[Any, _between("0", 1_000_000), WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1_000_000})]
