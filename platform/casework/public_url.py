from django.conf import settings

from core.models import Installation
from workspaces import sign_in_links
from workspaces.models import User

DEFAULT_PORT = 8000


def remember_web_port(port: int) -> None:
    Installation.objects.update_or_create(defaults={"web_url": f"http://127.0.0.1:{port}"})


def public_url(path: str = "") -> str:
    """For links made outside a request: the configured address, or else where the web process last listened."""
    base = settings.PUBLIC_URL or Installation.objects.values_list("web_url", flat=True).first()
    return f"{base or f'http://127.0.0.1:{DEFAULT_PORT}'}{path}"


def sign_in_url(user: User, then: str = "") -> str:
    return public_url(f"/sign-in/{sign_in_links.issue(user)}/" + (f"?next={then}" if then else ""))
