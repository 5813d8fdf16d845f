"""Saved views."""

from typing import Annotated

from pydantic import Field

from casework.oversight.filters import Filter
from casework.oversight.models import SavedView
from core import db
from core.errors import Conflict
from core.jsontext import JsonObject
from core.live import hints
from core.validation import Input, Name
from queues import topics
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

VIEWS_PER_QUEUE = 100
COLUMNS = 4
Columns = Annotated[list[Name], Field(max_length=COLUMNS)]


class NewView(Input):
    name: Name
    filter: Filter = Filter()
    columns: Columns = []


def describe_view(view: SavedView) -> JsonObject:
    return {"id": view.id, "name": view.name, "filter": view.filter, "columns": view.columns}


def may_change(actor: Actor, view: SavedView) -> bool:
    own = actor.membership is not None and view.author_id == actor.membership.id
    return actor.may(Permission.OPERATE if own else Permission.BUILD, view.queue)


@db.atomic
def save_view(*, actor: Actor, queue: Queue, new: NewView) -> SavedView:
    """Saving under a name again replaces that view."""
    actor.require(Permission.OPERATE, queue)
    shape = {"filter": new.filter.flat(), "columns": new.columns}
    view, created = queue.views.get_or_create(
        name=new.name.strip(), defaults=shape | {"workspace": actor.workspace, "author": actor.membership}
    )
    if not may_change(actor, view):
        raise Conflict("Someone else has saved a view of this name. Choose another.", code="name_taken")
    if queue.views.count() > VIEWS_PER_QUEUE:
        raise Conflict(f"A queue has at most {VIEWS_PER_QUEUE} views. Delete one first.", code="too_many")
    before = None if created else describe_view(view)
    view.filter, view.columns = new.filter.flat(), new.columns
    view.save()
    audit.record(actor, "view.saved", view.id, view.name, before=before, after=describe_view(view))
    hints.send(hints.Audience.WEB, [topics.queue(queue.id)])
    return view


@db.atomic
def delete_view(*, actor: Actor, view: SavedView) -> None:
    if not may_change(actor, view):
        actor.require(Permission.BUILD, view.queue)
    audit.record(actor, "view.deleted", view.id, view.name, before=describe_view(view))
    hints.send(hints.Audience.WEB, [topics.queue(view.queue_id)])
    view.delete()
