from collections.abc import Collection
from uuid import UUID

from django.db import connection
from django.db.models import Sum

from queues.models import Count, CountChange, Queue
from queues.vocabulary import CLOSED, Status

FOLD = """
WITH folded AS (
    DELETE FROM queues_countchange
    WHERE id = ANY(ARRAY(SELECT id FROM queues_countchange LIMIT 20000 FOR UPDATE SKIP LOCKED))
    RETURNING workspace_id, queue_id, status, cases
)
INSERT INTO queues_count AS total (workspace_id, queue_id, status, cases)
SELECT workspace_id, queue_id, status, sum(cases) FROM folded GROUP BY 1, 2, 3 ORDER BY 2, 3
ON CONFLICT (queue_id, status) DO UPDATE SET cases = total.cases + excluded.cases
"""


def counts(queue_ids: Collection[UUID]) -> dict[UUID, dict[str, int]]:
    """Cases per status. One statement reads both tables, so a fold is never seen half done."""
    result = {queue_id: {status.value: 0 for status in Status} for queue_id in queue_ids}
    totals = Count.objects.filter(queue_id__in=queue_ids).values_list("queue_id", "status", "cases")
    changes = CountChange.objects.filter(queue_id__in=queue_ids).values_list("queue_id", "status")
    for queue_id, status, cases in totals.union(changes.annotate(sum=Sum("cases")), all=True):
        result[queue_id][status] += int(cases)
    return result


def open_cases(workspace_id: UUID) -> int:
    queue_ids = list(Queue.with_inputs.filter(workspace_id=workspace_id).values_list("id", flat=True))
    return sum(cases for each in counts(queue_ids).values() for status, cases in each.items() if status not in CLOSED)


def fold() -> None:
    with connection.cursor() as cursor:
        cursor.execute(FOLD)
