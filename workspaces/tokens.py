import hashlib
import secrets


def new_token(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(token: str) -> bytes:
    """A fast hash is enough: a token holds 256 random bits, so there is nothing to guess."""
    return hashlib.sha256(token.encode()).digest()
