from typing import Annotated

from agents.engine import claiming
from agents.engine.ledger import announce_lanes
from agents.engine.state import Hold
from agents.models import Agent, Run, RunStatus
from agents.specs import DISPATCHED
from casework.operating.actions.operators import acting_in
from core import db
from core.clock import Now
from core.errors import Conflict
from core.validation import FILLED, Input, Note
from workspaces import audit
from workspaces.models import User, Workspace
from workspaces.sharing import announce_access


class Suspension(Input):
    reason: Annotated[Note, FILLED]


@db.atomic
def suspend_workspace(*, operator: User, workspace: Workspace, suspension: Suspension) -> None:
    actor = acting_in(workspace, operator)
    running = Workspace.objects.filter(id=workspace.id, suspended_at=None)
    if not running.update(suspended_at=Now(), suspended_reason=suspension.reason):
        raise Conflict("This workspace is already suspended.")
    audit.record(actor, "workspace.suspended", workspace.id, workspace.slug, after={"reason": suspension.reason})
    announce_access(workspace)


@db.atomic
def lift_suspension(*, operator: User, workspace: Workspace) -> None:
    actor = acting_in(workspace, operator)
    suspended = Workspace.objects.filter(id=workspace.id, suspended_at__isnull=False)
    if not suspended.update(suspended_at=None, suspended_reason=""):
        return
    # Workers and people could not renew. In this transaction, so that no sweep sees their leases run out.
    held = actor.visible(Run).filter(status=RunStatus.RUNNING).exclude(revision__kind__in=DISPATCHED)
    claiming.renew([Hold.of(run) for run in held])
    before = {"reason": workspace.suspended_reason}
    audit.record(actor, "workspace.suspension_lifted", workspace.id, workspace.slug, before=before)
    announce_lanes(set(actor.visible(Agent).values_list("id", flat=True)))
