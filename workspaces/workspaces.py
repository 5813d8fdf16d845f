from core import db, durations
from core.errors import Conflict
from core.jsontext import JsonObject
from core.validation import Duration, Input, Name, Note, Slug
from workspaces import audit
from workspaces.actor import Actor
from workspaces.members import add_member
from workspaces.models import Membership, Workspace
from workspaces.roles import Permission, Role


class NewWorkspace(Input):
    slug: Slug
    owner: str
    name: Name | None = None


class WorkspaceChange(Input):
    name: Name | None = None
    description: Note | None = None
    postpone_minimum: Duration | None = None


def describe_workspace(workspace: Workspace) -> JsonObject:
    return {
        "slug": workspace.slug,
        "name": workspace.name,
        "description": workspace.description,
        "postpone_minimum": durations.spell(workspace.postpone_minimum),
    }


def name_from_slug(slug: str) -> str:
    return slug.replace("-", " ").replace("_", " ").title()


@db.atomic
def create_workspace(*, new: NewWorkspace) -> Membership:
    """Returns the owner's membership."""
    name = new.name or name_from_slug(new.slug)
    workspace, created = Workspace.objects.get_or_create(slug=new.slug, defaults={"name": name})
    if not created:
        raise Conflict(f'There is already a workspace "{new.slug}". Choose another slug.', code="slug_taken")
    actor = Actor.platform(workspace)
    audit.record(actor, "workspace.created", workspace.id, workspace.slug, after=describe_workspace(workspace))
    return add_member(actor=actor, email=new.owner, role=Role.OWNER)


@db.atomic
def change_workspace(*, actor: Actor, change: WorkspaceChange) -> Workspace:
    actor.require(Permission.ADMINISTER)
    workspace = Workspace.objects.select_for_update(no_key=True).get(id=actor.workspace.id)
    before = describe_workspace(workspace)
    for field, value in change:
        if value is not None:
            setattr(workspace, field, value)
    if (after := describe_workspace(workspace)) != before:
        workspace.save()
        audit.record(actor, "workspace.changed", workspace.id, workspace.slug, before=before, after=after)
    return workspace
