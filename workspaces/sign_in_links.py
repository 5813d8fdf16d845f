"""Links that sign a person in once."""

from datetime import timedelta

from django.db.models import QuerySet

from core import db
from core.clock import Now
from workspaces import tokens
from workspaces.models import SignInLink, User

VALID_FOR = timedelta(days=1)


def issue(user: User) -> str:
    token = tokens.new_token()
    SignInLink.objects.create(user=user, digest=tokens.digest(token))
    return token


def _valid(token: str) -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(
        digest=tokens.digest(token), created_at__gt=Now() - VALID_FOR, user__is_active=True
    )


def holder(token: str) -> User | None:
    """Looking does not use the link up, since mail scanners open every link."""
    link = _valid(token).first()
    return link.user if link else None


@db.atomic
def redeem(token: str) -> User | None:
    link = _valid(token).select_for_update(of=["self"]).first()
    if link is None:
        return None
    link.delete()
    return link.user
