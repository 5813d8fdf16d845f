"""Deliveries from the feed. They commit with the webhook's cursor, under its lock, so each is made once."""

from django.db.models import Func, IntegerField

from casework.notices.webhooks.audience import Audience
from casework.notices.webhooks.models import Webhook
from casework.notices.webhooks.specs import types_wanted
from core import db
from core.ids import new_id
from queues import feed
from queues.models import Case, CaseContent, Event

BATCH = 1_000

_INSERT = db.Statement(
    "insert_deliveries",
    """
    INSERT INTO webhooks_delivery
        (workspace_id, webhook_id, id, created_at, event_id, type, queue_id, case_id, seq, size)
    SELECT %(workspace)s, %(webhook)s, *
    FROM unnest(%(id)b::uuid[], %(at)b::timestamptz[], %(event)b::uuid[], %(type)b::text[], %(queue)b::uuid[],
                %(case)b::uuid[], %(seq)b::int[], %(size)b::int[])
    """,
)


def _size_of(field: str) -> Func:
    return Func(field, function="octet_length", output_field=IntegerField())


def collect(webhook: Webhook) -> bool:
    """Whether it found any events, wanted or not. The caller saves the webhook."""
    among = Event.objects.filter(workspace_id=webhook.workspace_id).only("position", "type", "at")
    after = feed.Cursor(webhook.feed_position, webhook.feed_case, webhook.feed_seq)
    events, cursor = feed.follow(among.annotate(size=_size_of("detail")), after, BATCH)
    if not events:
        return False
    if len(events) < BATCH:
        # Past the whole transaction, or every idle pass would step through its events again.
        cursor = feed.Cursor(cursor.position + 1)
    webhook.feed_position, webhook.feed_case, webhook.feed_seq = cursor

    # Only now, so that it knows the queue of every event that was read.
    types, audience = types_wanted(webhook), Audience.behind(webhook)
    case_ids = {event.case_id for event in events if event.type in types}
    queues = dict(Case.objects.filter(id__in=case_ids).values_list("id", "queue_id"))
    contents = CaseContent.objects.filter(case_id__in=case_ids if webhook.include_data else ())
    data_sizes = dict(contents.values_list("case_id", _size_of("data")))
    if wanted := [event for event in events if event.type in types and audience.hears_of(queues.get(event.case_id))]:
        _INSERT(
            workspace=webhook.workspace_id,
            webhook=webhook.id,
            id=sorted(new_id() for _ in wanted),
            at=[event.at for event in wanted],
            event=[event.id for event in wanted],
            type=[event.type for event in wanted],
            queue=[queues[event.case_id] for event in wanted],
            case=[event.case_id for event in wanted],
            seq=[event.seq for event in wanted],
            size=[vars(event)["size"] + data_sizes.get(event.case_id, 0) for event in wanted],
        )
    return True
