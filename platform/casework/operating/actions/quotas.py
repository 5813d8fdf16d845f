from typing import Annotated

from pydantic import Field

from casework.operating.actions.operators import acting_in
from core import db
from core.jsontext import JsonObject
from core.validation import Input
from workspaces import audit
from workspaces.models import User, Workspace

LARGEST_QUOTA = 1_000_000_000

Quota = Annotated[int, Field(ge=0, le=LARGEST_QUOTA)] | None


class Quotas(Input):
    """None is no limit."""

    max_members: Quota = None
    max_queues: Quota = None
    max_agents: Quota = None
    max_open_cases: Quota = None


def quotas_of(workspace: Workspace) -> JsonObject:
    return {name: getattr(workspace, name) for name in Quotas.model_fields}


@db.atomic
def set_quotas(*, operator: User, workspace: Workspace, quotas: Quotas) -> None:
    """A quota below what is in use removes nothing. It only refuses more."""
    actor = acting_in(workspace, operator)
    workspace = Workspace.objects.select_for_update(no_key=True).get(id=workspace.id)
    if (after := quotas.model_dump()) != (before := quotas_of(workspace)):
        Workspace.objects.filter(id=workspace.id).update(**after)
        audit.record(actor, "workspace.quotas_set", workspace.id, workspace.slug, before=before, after=after)
