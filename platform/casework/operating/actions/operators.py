"""Who operates the installation, and how they act in its workspaces."""

from core import db
from core.errors import Forbidden, NotFound
from workspaces import audit
from workspaces.actor import Actor
from workspaces.members import account_for
from workspaces.models import User, Workspace

COMMAND_LINE = "The command line"


def require_operator(user: User) -> None:
    if not (user.is_active and user.is_superuser):
        raise Forbidden("These pages are for whoever runs this installation.")


def name_of(operator: User) -> str:
    """By address, since anyone can choose any name."""
    return f"{operator.email} (installation operator)"


def acting_in(workspace: Workspace, operator: User) -> Actor:
    require_operator(operator)
    return Actor.platform(workspace, name_of(operator))


def _set_rights(person: User, action: str, *, operator: bool, active: bool) -> None:
    before = {"operator": person.is_superuser, "active": person.is_active}
    if (after := {"operator": operator, "active": active}) != before:
        person.is_superuser, person.is_active = operator, active
        person.save(update_fields=["is_superuser", "is_active"])
        audit.record_for_installation(COMMAND_LINE, action, person, before=before, after=after)


@db.atomic
def add_operator(*, email: str) -> User:
    person = account_for(email)
    # Active too: it is the way back in for an operator whom another has deactivated.
    _set_rights(person, "operator.added", operator=True, active=True)
    return person


@db.atomic
def remove_operator(*, email: str) -> None:
    if (person := User.objects.filter(email=email.strip().lower(), is_superuser=True).first()) is None:
        raise NotFound(f"{email} is not an operator.")
    _set_rights(person, "operator.removed", operator=False, active=person.is_active)
