"""Changes to a person's account. Each workspace that they belong to finds them in its audit log."""

import logging

from casework.console.accounts.two_factor import reset_two_factor
from casework.operating.actions.operators import acting_in, name_of, require_operator
from core import db
from core.errors import Conflict
from workspaces import audit
from workspaces.models import SignInLink, User
from workspaces.sharing import announce_access

# For the server's log too, since they may belong to no workspace.
logger = logging.getLogger(__name__)


def _require_another(operator: User, person: User) -> None:
    require_operator(operator)
    if person == operator:
        raise Conflict("You cannot do this to your own account. Ask another operator.")


@db.atomic
def set_active(*, operator: User, person: User, active: bool) -> None:
    """An inactive person cannot sign in, and their sessions and keys are refused. Their memberships stay."""
    _require_another(operator, person)
    if not User.objects.filter(id=person.id, is_active=not active).update(is_active=active):
        return
    SignInLink.objects.filter(user=person).delete()
    action = "person.reactivated" if active else "person.deactivated"
    for membership in person.memberships.select_related("workspace"):
        actor = acting_in(membership.workspace, operator)
        audit.record(actor, action, person.id, person.email, before={"active": not active}, after={"active": active})
        announce_access(membership.workspace)
    logger.warning("%s: %s, by %s", action, person.email, operator.email)


def reset_second_factor(*, operator: User, person: User) -> None:
    _require_another(operator, person)
    reset_two_factor(user=person, by=name_of(operator))
    logger.warning("member.two_factor_reset: %s, by %s", person.email, operator.email)
