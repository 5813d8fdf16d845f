"""Secrets at rest, under keys of their own. The first key seals; any may open."""

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings


class SecretUnreadable(Exception):
    def __init__(self) -> None:
        super().__init__("Its secret was sealed with a key that this host does not have. Enter the secret again.")


def _keys() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


def seal(secret: str) -> str:
    return _keys().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    try:
        return _keys().decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        raise SecretUnreadable from None


def redact(text: str, secret: str) -> str:
    """Services quote a rejected secret in their error messages."""
    return text.replace(secret, "[secret]") if secret else text
