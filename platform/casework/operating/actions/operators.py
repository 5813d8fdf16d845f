"""Who operates the installation, and how they act in its workspaces."""

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from core import db
from core.errors import Forbidden, Invalid, NotFound
from workspaces.actor import Actor
from workspaces.models import User, Workspace


def require_operator(user: User) -> None:
    if not (user.is_active and user.is_superuser):
        raise Forbidden("These pages are for whoever runs this installation.")


def name_of(operator: User) -> str:
    """By address, since anyone can choose any name."""
    return f"{operator.email} (installation operator)"


def acting_in(workspace: Workspace, operator: User) -> Actor:
    require_operator(operator)
    return Actor.platform(workspace, name_of(operator))


@db.atomic
def add_operator(*, email: str) -> User:
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid.field("email", "Write an address such as name@example.com.") from None
    # Active too: it is the way back in for an operator whom another has deactivated.
    rights = {"is_superuser": True, "is_active": True}
    return User.objects.update_or_create(
        email=email, defaults=rights, create_defaults=rights | {"password": make_password(None)}
    )[0]


def remove_operator(*, email: str) -> None:
    if not User.objects.filter(email=email.strip().lower(), is_superuser=True).update(is_superuser=False):
        raise NotFound(f"{email} is not an operator.")
