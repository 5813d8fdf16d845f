from typing import Annotated

from pydantic import Field

from core import db, durations
from core.errors import Conflict, Invalid
from core.jsontext import JsonObject
from core.validation import Duration, Input, Name, Note, Slug
from workspaces import audit
from workspaces.actor import Actor
from workspaces.calendar_fields import DAY_NAMES, Holidays, TimeOfDay, TimeZone, Weekdays
from workspaces.granting import under_lock
from workspaces.members import add_member
from workspaces.models import Membership, Workspace
from workspaces.roles import Permission, Role
from workspaces.sharing import announce_access

Cap = Annotated[int, Field(ge=0, le=100_000)]


class NewWorkspace(Input):
    slug: Slug
    owner: str
    name: Name | None = None


class WorkspaceChange(Input):
    name: Name | None = None
    description: Note | None = None
    postpone_minimum: Duration | None = None
    time_zone: TimeZone | None = None
    working_days: Weekdays | None = None
    work_starts: TimeOfDay | None = None
    work_ends: TimeOfDay | None = None
    holidays: Holidays | None = None
    default_max_postpones: Cap | None = None
    default_max_handovers: Cap | None = None
    require_two_factor: bool | None = None


def describe_workspace(workspace: Workspace) -> JsonObject:
    stored = {field: getattr(workspace, field) for field in ("slug", *WorkspaceChange.model_fields)}
    return stored | {
        "postpone_minimum": durations.spell(workspace.postpone_minimum),
        "working_days": [DAY_NAMES[day - 1] for day in workspace.working_days],
        "work_starts": f"{workspace.work_starts:%H:%M}",
        "work_ends": f"{workspace.work_ends:%H:%M}",
        "holidays": [day.isoformat() for day in workspace.holidays],
    }


def name_from_slug(slug: str) -> str:
    return slug.replace("-", " ").replace("_", " ").title()


@db.atomic
def create_workspace(*, new: NewWorkspace, by: str = "Casework") -> Membership:
    """Returns the owner's membership. The audit log names `by`."""
    name = new.name or name_from_slug(new.slug)
    workspace, created = Workspace.objects.get_or_create(slug=new.slug, defaults={"name": name})
    if not created:
        raise Conflict(f'There is already a workspace "{new.slug}". Choose another slug.', code="slug_taken")
    actor = Actor.platform(workspace, by)
    audit.record(actor, "workspace.created", workspace.id, workspace.slug, after=describe_workspace(workspace))
    return add_member(actor=actor, email=new.owner, role=Role.OWNER)


@db.atomic
def change_workspace(*, actor: Actor, change: WorkspaceChange) -> Workspace:
    actor = under_lock(actor)
    actor.require(Permission.ADMINISTER)
    workspace = Workspace.objects.get(id=actor.workspace.id)
    before = describe_workspace(workspace)
    for field, value in change:
        if value is not None:
            setattr(workspace, field, value)
    if workspace.work_ends <= workspace.work_starts:
        raise Invalid.field("work_ends", "The working day must end after it starts.")
    if (after := describe_workspace(workspace)) != before:
        workspace.save()
        audit.record(actor, "workspace.changed", workspace.id, workspace.slug, before=before, after=after)
    if after["require_two_factor"] and not before["require_two_factor"]:
        announce_access(workspace)
    return workspace
