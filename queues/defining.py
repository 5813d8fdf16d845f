from typing import Annotated

from pydantic import Field

from core import db
from core.jsontext import JsonObject
from core.validation import Input, Name
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission
from workspaces.workspaces import name_from_slug

Cap = Annotated[int, Field(ge=0, le=100_000)]


class QueueSettings(Input):
    name: Name | None = None
    max_postpones: Cap | None = None
    max_handovers: Cap | None = None


def settings_of(queue: Queue) -> JsonObject:
    return {field: getattr(queue, field) for field in QueueSettings.model_fields}


@db.atomic
def define_queue(*, actor: Actor, slug: str, settings: QueueSettings) -> str:
    """Create the queue, or change the settings that are given. Returns "created", "updated" or "unchanged"."""
    actor.require(Permission.BUILD)
    given = settings.model_dump(exclude_none=True)
    queue, created = Queue.objects.select_for_update(no_key=True).get_or_create(
        workspace=actor.workspace,
        slug=slug,
        defaults={"name": name_from_slug(slug), "owner_id": actor.user_id} | given,
    )
    before = settings_of(queue)
    if created:
        audit.record(actor, "queue.created", queue.id, slug, after=before)
        return "created"
    if before | given == before:
        return "unchanged"
    Queue.objects.filter(id=queue.id).update(**given)
    audit.record(actor, "queue.updated", queue.id, slug, before=before, after=before | given)
    return "updated"
