"""Secrets at rest, under keys of their own. The first key seals; any may open."""

import json
import re
from urllib.parse import quote

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

HIDDEN = "[secret]"
SHORT_SECRET_CHARS = 8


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


def spellings(*secrets: str) -> re.Pattern[str]:
    """Matches the secrets as they are, and as JSON or a URL would quote them."""
    forms = {
        form
        for secret in filter(None, secrets)
        for form in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1], secret.replace("/", r"\/"))
    }
    # A short one counts only as a whole word, or the secret "a" would shred every result.
    patterns = [
        re.escape(form) if len(form) >= SHORT_SECRET_CHARS else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
        for form in sorted(forms, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns) or "(?!)")


def redact(text: str, secret: str) -> str:
    """Services quote a rejected secret in their error messages."""
    return spellings(secret).sub(HIDDEN, text)
