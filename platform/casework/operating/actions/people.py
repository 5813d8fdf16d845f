"""Changes to a person's account. They enter the installation's audit log, and that of each of their workspaces."""

from casework.console.accounts.two_factor import reset_two_factor
from casework.operating.actions.operators import acting_in, name_of, require_operator
from core import db
from core.errors import Conflict
from workspaces import audit
from workspaces.models import SignInLink, User
from workspaces.sharing import announce_access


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
    before, after = {"active": not active}, {"active": active}
    audit.record_for_installation(name_of(operator), action, person, before=before, after=after)
    for membership in person.memberships.select_related("workspace"):
        actor = acting_in(membership.workspace, operator)
        audit.record(actor, action, person.id, person.email, before=before, after=after)
        announce_access(membership.workspace)


def reset_second_factor(*, operator: User, person: User) -> None:
    _require_another(operator, person)
    reset_two_factor(user=person, by=name_of(operator))
