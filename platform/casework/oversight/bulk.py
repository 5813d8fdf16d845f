"""Bulk actions as people give them: counted first, then confirmed. `bulk_work` carries them out."""

from typing import Any

from django.db import connection
from django.db.models import Case as Choice
from django.db.models import Count, QuerySet, Value, When

from agents.engine.correcting import is_worker
from agents.models import Agent
from agents.reach import require_may_send
from casework.oversight.bulk_orders import Order
from casework.oversight.filters import Filter
from casework.oversight.models import BulkAction
from core import db
from core.errors import Conflict, Forbidden
from core.jsontext import JsonObject
from core.live import hints
from core.validation import parse
from queues import topics
from queues.finding import matching
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor

CHUNK = 500
# A case's data may be a megabyte, and a chunk holds several copies.
CHUNK_WITH_CONTENTS = 100
CHUNKS = """
WITH chunks AS (
    INSERT INTO oversight_bulkchunk (action_id, workspace_id, number, case_ids)
    SELECT %s, %s, (place - 1) / %s, array_agg(id)
    FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM ({chosen}) chosen) numbered GROUP BY 3
    RETURNING cardinality(case_ids) AS cases
)
SELECT coalesce(sum(cases), 0) FROM chunks
"""


def describe_bulk(action: BulkAction) -> JsonObject:
    fields = ("status", "total", "left_out", "changed", "skipped", "created_at")
    return (
        {"id": action.id, "queue": action.queue.slug, "action": action.order["action"]}
        | {field: getattr(action, field) for field in fields}
        | {"first_refusal": action.first_refusal or None, "reason": action.reason or None}
    )


def started_in(actor: Actor, queue: Queue) -> QuerySet[BulkAction]:
    """Newest first."""
    actions = actor.visible(BulkAction).filter(queue=queue).exclude(status=BulkAction.Status.DRAFT)
    return actions.select_related("queue", "author__user").order_by("-id")


def authorise(actor: Actor, queue: Queue, order: Order) -> Agent | None:
    """Returns the agent that the cases go to, if any."""
    actor.require(order.permission, queue)
    if order.action in ("complete", "send") and is_worker(actor):
        raise Forbidden(f"A key that works cases cannot {order.action} them by hand. Use one without the work scope.")
    if order.agent is None:
        return None
    agent = actor.find(Agent, slug=order.agent)
    require_may_send(actor, queue, agent)
    return agent


def sorted_out(actor: Actor, queue: Queue, order: Order) -> QuerySet[Any]:
    """The matching cases, each with why it is `left_out`, or else with an empty text."""
    cases = matching(actor, queue, order.filter or Filter())
    why = Choice(*(When(rule, Value(name)) for name, rule in order.exclusions().items()), default=Value(""))
    return (cases if order.cases is None else cases.filter(id__in=order.cases)).annotate(left_out=why)


@db.atomic
def draft_bulk(*, actor: Actor, queue: Queue, order: Order) -> BulkAction:
    """Fixes which cases it is about, so that it touches none that was not counted."""
    authorise(actor, queue, order)
    cases = sorted_out(actor, queue, order)
    action = BulkAction.objects.create(
        workspace=actor.workspace, queue=queue, author=actor.membership, api_key=actor.api_key, order=order.stored()
    )
    action.left_out = dict(cases.values_list("left_out").annotate(n=Count("*")))
    if action.left_out.pop("", 0):
        chosen, parameters = cases.filter(left_out="").values("id").query.sql_with_params()
        size = CHUNK_WITH_CONTENTS if order.amendment.model_fields_set - {"note"} else CHUNK
        with connection.cursor() as cursor:
            cursor.execute(CHUNKS.format(chosen=chosen), [action.id, action.workspace_id, size, *parameters])
            action.total = cursor.fetchone()[0]
    action.save()
    return action


def _lock(actor: Actor, action: BulkAction) -> BulkAction:
    actor.require(parse(Order, action.order).permission, action)
    return BulkAction.objects.select_for_update().get(id=action.id)


@db.atomic
def start_bulk(*, actor: Actor, action: BulkAction) -> BulkAction:
    action = _lock(actor, action)
    if action.author != actor.membership:
        raise Forbidden("Only the person who prepared this can start it.")
    if action.status != BulkAction.Status.DRAFT:
        raise Conflict(f"This bulk action is already {action.status}.", code="already_started")
    action.status = BulkAction.Status.RUNNING if action.total else BulkAction.Status.DONE
    action.api_key = actor.api_key
    action.save()
    after = action.order | {"total": action.total, "left_out": action.left_out}
    audit.record(actor, f"bulk.{action.order['action']}", action.id, action.queue.slug, after=after)
    hints.send(hints.Audience.DISPATCHER, ["bulk"])
    hints.send(hints.Audience.WEB, [topics.queue(action.queue_id)])
    return action


def finish(action: BulkAction, status: BulkAction.Status, by: Actor, reason: str = "") -> None:
    action.status, action.reason = status, reason
    action.chunks.all().delete()
    action.save()
    audit.record(by, f"bulk.{status}", action.id, action.queue.slug, after=describe_bulk(action))
    hints.send(hints.Audience.WEB, [topics.queue(action.queue_id)])


@db.atomic
def stop_bulk(*, actor: Actor, action: BulkAction) -> BulkAction:
    """What it has changed stays changed."""
    action = _lock(actor, action)
    if action.status != BulkAction.Status.RUNNING:
        raise Conflict("This bulk action is not running.", code="not_running")
    finish(action, BulkAction.Status.STOPPED, actor, f"{actor.name} stopped it.")
    return action
