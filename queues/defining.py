from typing import Annotated

from pydantic import Field

from core import db, jsontext
from core.errors import Conflict, Invalid
from core.jsontext import JsonObject, trimmed
from core.validation import Dollars, Input, Name
from queues.models import Queue
from queues.schemas.vetting import CaseSchema
from queues.working_time import Span
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Membership
from workspaces.quotas import check_quota
from workspaces.roles import Permission
from workspaces.sharing import share_with_creator
from workspaces.workspaces import Cap, name_from_slug

REMOVABLE = ("max_tokens", "max_cost", "max_backlog", "one_at_a_time_by", "due_in", "schema")


class QueueSettings(Input):
    name: Name | None = None
    max_postpones: Cap | None = None
    max_handovers: Cap | None = None
    # Null removes these two caps.
    max_tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    max_cost: Dollars | None = None
    owner: Name | None = None
    # Null removes these three as well.
    due_in: Span | None = None
    max_backlog: Annotated[int, Field(ge=1, le=10**9)] | None = None
    one_at_a_time_by: Name | None = None
    # Null removes it. A pydantic model has a method named "schema".
    case_schema: CaseSchema | None = Field(None, alias="schema")


def settings_of(queue: Queue) -> JsonObject:
    names = (field.alias or name for name, field in QueueSettings.model_fields.items())
    settings = {name: getattr(queue, name) for name in names}
    return settings | {
        "owner": queue.owner and queue.owner.email,
        "max_cost": trimmed(queue.max_cost),
        "due_in": queue.due_in or None,
        "one_at_a_time_by": queue.one_at_a_time_by or None,
    }


def pause_of(queue: Queue) -> JsonObject:
    return {"paused": queue.paused_at is not None, "paused_reason": queue.paused_reason or None}


@db.atomic
def define_queue(*, actor: Actor, slug: str, settings: QueueSettings, force: bool = False) -> str:
    """Create the queue, or change the settings that are given. Returns "created", "updated" or "unchanged"."""
    actor.require(Permission.BUILD)
    given = {
        field: value
        for field, value in settings.model_dump(exclude_unset=True, by_alias=True).items()
        if value is not None or field in REMOVABLE
    }
    given |= {field: given[field] or "" for field in given.keys() & {"one_at_a_time_by", "due_in"}}
    if "owner" in given:
        member = actor.visible(Membership).filter(user__email=given.pop("owner").lower()).first()
        if member is None:
            raise Invalid.field("owner", "Give the email address of a member of this workspace.")
        given["owner_id"] = member.user_id
    workspace = actor.workspace
    defaults = {
        "name": name_from_slug(slug),
        "owner_id": actor.user_id,
        "max_postpones": workspace.default_max_postpones,
        "max_handovers": workspace.default_max_handovers,
    }
    queue, created = Queue.objects.select_for_update(no_key=True).get_or_create(
        workspace=workspace, slug=slug, defaults=defaults | given
    )
    before = settings_of(queue)
    if created:
        check_quota(workspace, "queues", Queue)
        share_with_creator(actor, queue)
        audit.record(actor, "queue.created", queue.id, slug, after=before)
        return "created"
    if queue.id in actor.barred(Queue):
        raise Conflict(f'The slug "{slug}" is taken. Choose another.', code="slug_taken")
    # The order of a schema's fields counts, which == does not see.
    same_schema = jsontext.encode(given.get("schema", queue.schema)) == jsontext.encode(queue.schema)
    if "schema" in given:
        given["schema_edited"] = False
    if same_schema and all(getattr(queue, field) == value for field, value in given.items()):
        return "unchanged"
    actor.require(Permission.BUILD, queue)
    if queue.schema_edited and not (same_schema or force):
        mend = "Put that change in the file, or overwrite it by applying with force=true."
        raise Conflict(f"This queue's fields were changed in the editor. {mend}", code="edited_since")
    Queue.objects.filter(id=queue.id).update(**given)
    queue.refresh_from_db()
    audit.record(actor, "queue.updated", queue.id, slug, before=before, after=settings_of(queue))
    return "updated"
