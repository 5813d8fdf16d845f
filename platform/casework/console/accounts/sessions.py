"""What this browser has shown about its person, and how lately."""

from datetime import timedelta
from enum import StrEnum

from django.http import HttpRequest

from core import clock

FRESH_FOR = timedelta(minutes=30)


class Shown(StrEnum):
    SIGN_IN = "signed_in_at"
    # A sign-in link stands in for a forgotten password.
    LINK = "link_followed_at"


def note(request: HttpRequest, shown: Shown) -> None:
    request.session[shown.value] = clock.now().timestamp()


def is_fresh(request: HttpRequest, shown: Shown) -> bool:
    return bool(clock.now().timestamp() - request.session.get(shown.value, 0) < FRESH_FOR.total_seconds())
