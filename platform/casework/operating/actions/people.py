"""Changes to a person's account. Each workspace that they belong to finds them in its audit log."""

import logging

from casework.operating.actions.operators import acting_in, require_operator
from core import db
from core.errors import Conflict
from workspaces import audit
from workspaces.models import SignInLink, User
from workspaces.sharing import announce_access

logger = logging.getLogger(__name__)


def _record(operator: User, person: User, action: str, state: str, *, now: bool) -> None:
    # They may belong to no workspace.
    logger.warning("%s: %s, by %s", action, person.email, operator.email)
    for membership in person.memberships.select_related("workspace"):
        actor = acting_in(membership.workspace, operator)
        audit.record(actor, action, person.id, person.email, before={state: not now}, after={state: now})
        announce_access(membership.workspace)


@db.atomic
def set_active(*, operator: User, person: User, active: bool) -> None:
    """An inactive person cannot sign in, and their sessions and keys are refused. Their memberships stay."""
    require_operator(operator)
    if person == operator:
        raise Conflict("You cannot deactivate yourself. Ask another operator.")
    if User.objects.filter(id=person.id, is_active=not active).update(is_active=active):
        SignInLink.objects.filter(user=person).delete()
        _record(operator, person, "person.reactivated" if active else "person.deactivated", "active", now=active)
