from uuid import UUID

from django.db import connection

# Merges the top of each queue and status, as `queues.finding` does for one queue. Only the index case_list gives this
# order: asked for an order by id alone, the planner may walk the primary key through other tenants' cases.
NEWEST = """
SELECT found.id FROM unnest(%(queues)s::uuid[]) AS queue, unnest(%(statuses)s::text[]) AS wanted, LATERAL (
    SELECT id FROM queues_case
    WHERE queue_id = queue AND status > '' AND status >= wanted AND (status, id) < (wanted, %(before)s)
    ORDER BY status DESC, id DESC LIMIT %(limit)s
) AS found
ORDER BY found.id DESC LIMIT %(limit)s
"""
LAST_ID = UUID(int=2**128 - 1)


def newest_case_ids(queues: list[UUID], statuses: list[str], before: UUID | None, limit: int) -> list[UUID]:
    with connection.cursor() as cursor:
        cursor.execute(NEWEST, {"queues": queues, "statuses": statuses, "before": before or LAST_ID, "limit": limit})
        return [case_id for (case_id,) in cursor]
