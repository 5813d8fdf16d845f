"""Read by the settings, so it imports nothing that needs them."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


class MailServer(NamedTuple):
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = ""
    starttls: bool = False
    tls: bool = False


def mail_server(url: str) -> MailServer:
    if not url:
        return MailServer()
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.scheme in PORTS:
            login = unquote(parts.username or ""), unquote(parts.password or "")
            port = parts.port or PORTS[parts.scheme]
            return MailServer(parts.hostname, port, *login, parts.scheme == "smtp+starttls", parts.scheme == "smtps")
    except ValueError:
        pass
    # The URL is not repeated, since it may hold a password.
    raise ImproperlyConfigured(f"Write CASEWORK_EMAIL_URL as SCHEME://USER:PASSWORD@HOST:PORT, with one of {[*PORTS]}.")
