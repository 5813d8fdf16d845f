"""The one JSON codec. Numbers keep their digits and objects their order, which `json` and `jsonb` do not promise."""

import re
from decimal import Decimal, InvalidOperation
from typing import Any, Self

import jiter
import msgspec

JsonObject = dict[str, Any]


class Number(Decimal):
    """A decimal that remembers its spelling: Decimal alone writes 0.00000010 as 1.0E-7."""

    __slots__ = ("spelling",)
    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.spelling,)


def trimmed(amount: Decimal | None) -> Number | None:
    """Without the zeros that a database column pads it with."""
    return None if amount is None else Number(f"{amount.normalize():f}")


def _encode_other(value: object) -> object:
    if isinstance(value, Number):
        return msgspec.Raw(value.spelling)
    if isinstance(value, str):
        return str.__str__(value)
    raise TypeError(f"{type(value).__name__} is not JSON")


_decode = msgspec.json.Decoder(float_hook=Number).decode
encode = msgspec.json.Encoder(enc_hook=_encode_other, decimal_format="number").encode
encode_sorted = msgspec.json.Encoder(enc_hook=_encode_other, decimal_format="number", order="sorted").encode

# Escaped backslashes and whole surrogate pairs match first, so that only unstorable escapes reach the group.
_UNSTORABLE_ESCAPE = re.compile(
    rb"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u0000|\\u[dD][89a-fA-F]\w\w)",
)
_SUSPECT_ESCAPE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")


def dumps(value: object) -> str:
    return encode(value).decode()


def loads(text: str | bytes) -> Any:
    """Read JSON that we stored."""
    return _decode(text)


def replace_unstorable(raw: bytes, stand_in: bytes = rb"\ufffd") -> bytes:
    if not _SUSPECT_ESCAPE.search(raw):
        return raw
    return _UNSTORABLE_ESCAPE.sub(lambda match: stand_in if match[1] else match[0], raw)


def read_untrusted(raw: bytes, *, substitute: bool = False, unique_names: bool = False) -> Any:
    """Read JSON from outside, or raise ValueError with a sentence.

    PostgreSQL can store neither NUL nor a lone surrogate. With `substitute` both become U+FFFD; without it both
    become NUL, which validation refuses by field name.
    """
    raw = replace_unstorable(raw) if substitute else replace_unstorable(raw, rb"\u0000")
    try:
        value = _decode(raw := raw.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None
    except InvalidOperation:
        raise ValueError("It holds a number that is out of range.") from None
    except UnicodeDecodeError:
        raise ValueError("It is not UTF-8 text.") from None
    except msgspec.DecodeError as error:
        raise ValueError(f"{error}.") from None
    if unique_names:
        # msgspec keeps the last of two fields with one name, and drops the first in silence.
        jiter.from_json(raw, catch_duplicate_keys=True, cache_mode=False)
    return value
