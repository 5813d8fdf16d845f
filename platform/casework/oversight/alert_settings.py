from datetime import timedelta
from typing import Annotated
from uuid import UUID

from pydantic import Field

from casework.oversight.models import AlertKind, AlertSettings
from core import db, durations
from core.jsontext import JsonObject
from core.validation import Duration, Input
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

DEFAULT_MAX_WAIT = timedelta(hours=4)


class AlertChoices(Input):
    off: list[Annotated[AlertKind, Field(strict=False)]] = []
    # Null takes the workspace's, or the default.
    max_wait: Duration | None = None


class Thresholds:
    """A workspace's settings, with its queues' laid over them."""

    def __init__(self, workspace_id: UUID) -> None:
        self.rows = {row.queue_id: row for row in AlertSettings.objects.filter(workspace_id=workspace_id)}

    def _layers(self, queue_id: UUID | None) -> list[AlertSettings]:
        return [self.rows[key] for key in (queue_id, None) if key in self.rows]

    def is_on(self, kind: str, queue_id: UUID | None) -> bool:
        return not any(kind in layer.off for layer in self._layers(queue_id))

    def max_wait(self, queue_id: UUID | None) -> timedelta:
        return next((each.max_wait for each in self._layers(queue_id) if each.max_wait is not None), DEFAULT_MAX_WAIT)


def describe_choices(actor: Actor, queue: Queue | None) -> JsonObject:
    row = actor.visible(AlertSettings).filter(queue=queue).first() or AlertSettings()
    return {"off": row.off, "max_wait": None if row.max_wait is None else durations.spell(row.max_wait)}


@db.atomic
def choose_alerts(*, actor: Actor, queue: Queue | None, choices: AlertChoices) -> JsonObject:
    if queue:
        actor.require(Permission.BUILD, queue)
    else:
        actor.require(Permission.ADMINISTER)
    before, fields = describe_choices(actor, queue), {"off": sorted(set(choices.off)), "max_wait": choices.max_wait}
    AlertSettings.objects.update_or_create(workspace=actor.workspace, queue=queue, defaults=fields)
    if (after := describe_choices(actor, queue)) != before:
        subject = queue or actor.workspace
        audit.record(actor, "alerts.changed", subject.id, subject.slug, before=before, after=after)
    return after
