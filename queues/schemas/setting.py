from pydantic import Field

from core import db, jsontext
from core.errors import Conflict
from core.jsontext import JsonObject
from core.validation import Input
from queues.models import Queue
from queues.schemas.vetting import CaseSchema
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission


class SchemaChange(Input):
    case_schema: CaseSchema | None = Field(alias="schema")


@db.atomic
def set_schema(*, actor: Actor, queue: Queue, change: SchemaChange, by_hand: bool = False) -> Queue:
    """No case is checked or changed.

    An edit `by_hand` started from the schema that `queue` has, and a process file overwrites it only by force.
    """
    actor.require(Permission.BUILD, queue)
    locked = Queue.objects.select_for_update(no_key=True).get(id=queue.id)
    before: JsonObject | None = locked.schema
    after = change.case_schema or None
    # As text, since the order of fields counts.
    if jsontext.encode(before) == jsontext.encode(after):
        return locked
    if by_hand and jsontext.encode(before) != jsontext.encode(queue.schema):
        raise Conflict("Someone has changed the fields since you opened them.", code="schema_changed")
    locked.schema, locked.schema_edited = after, by_hand
    locked.save(update_fields=["schema", "schema_edited"])
    audit.record(actor, "queue.updated", queue.id, queue.slug, before={"schema": before}, after={"schema": after})
    return locked
