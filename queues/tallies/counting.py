"""What dashboards and alerts are drawn from: sums per minute, hour and day, kept as cases move."""

import math
from collections import defaultdict
from datetime import timedelta
from enum import StrEnum
from uuid import UUID

from django.db import connection
from django.db.models import Q

from core import clock, jsontext
from queues.tallies.models import Tally, TallyChange

KEPT_FOR = {"minute": timedelta(hours=3), "hour": timedelta(days=8), "day": timedelta(days=400)}
SHORTEST_SECONDS = 0.001
# Each bucket of a histogram is this much longer than the last, so a percentile is right to within 5%.
BUCKET_GROWTH = 1.1

FOLD = """
WITH folded AS (
    DELETE FROM tallies_tallychange
    WHERE id = ANY(ARRAY(SELECT id FROM tallies_tallychange LIMIT 5000 FOR UPDATE SKIP LOCKED))
    RETURNING at, entries
), minutes AS (
    SELECT date_trunc('minute', at) AS at, (entry ->> 0)::uuid AS queue_id, (entry ->> 1)::uuid AS by_id,
           entry ->> 2 AS measure, entry ->> 3 AS part, sum((entry ->> 4)::float) AS amount
    FROM folded, jsonb_array_elements(entries::jsonb) entry GROUP BY 1, 2, 3, 4, 5
)
INSERT INTO tallies_tally AS total (queue_id, span, start, by_id, measure, part, workspace_id, amount)
SELECT queue_id, span, date_trunc(span, at, CASE span WHEN 'day' THEN time_zone ELSE 'UTC' END), by_id, measure, part,
       workspace_id, sum(amount)
FROM minutes JOIN queues_queue ON queues_queue.id = queue_id
JOIN workspaces_workspace ON workspaces_workspace.id = workspace_id, unnest('{minute,hour,day}'::text[]) span
GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3, 4, 5, 6
ON CONFLICT (queue_id, span, start, by_id, measure, part) DO UPDATE SET amount = total.amount + excluded.amount
"""


class Measure(StrEnum):
    ARRIVED = "arrived"
    # Postponed cases that got in line again.
    RETURNED = "returned"
    # Closed cases that were opened again, and by status, open ones that were closed.
    REOPENED = "reopened"
    CLOSED = "closed"
    # Completed with no person having acted on it.
    UNATTENDED = "unattended"
    # Runs, by their ending; and handovers, by their target.
    RUNS = "runs"
    HANDED_TO = "handed_to"
    # Runs, by the bucket of how long their case was in line, and of how long they took.
    WAITED = "waited"
    TOOK = "took"
    # Of runs that held their slot from start to end: how many, and for how many seconds.
    BUSY_RUNS = "busy_runs"
    BUSY_SECONDS = "busy_seconds"
    DOLLARS = "dollars"


def bucket_of(seconds: float) -> int:
    return round(math.log(seconds / SHORTEST_SECONDS, BUCKET_GROWTH)) if seconds > SHORTEST_SECONDS else 0


def seconds_of(bucket: int) -> float:
    return SHORTEST_SECONDS * BUCKET_GROWTH**bucket


Amounts = defaultdict[tuple[str, str | int], float]


class Sheet:
    def __init__(self) -> None:
        # Keyed by the ids as integers, which hash in C.
        self._amounts: defaultdict[tuple[int, int], Amounts] = defaultdict(lambda: defaultdict(float))

    def of(self, queue_id: UUID, by: UUID | None = None) -> Amounts:
        """A queue's amounts by measure and part: an agent's, or else those that are no agent's."""
        return self._amounts[queue_id.int, by.int if by else 0]

    def entries(self) -> list[tuple[str, str, str, str | int, float]]:
        return [
            (f"{queue:032x}", f"{by:032x}", measure, part, amount)
            for (queue, by), amounts in self._amounts.items()
            for (measure, part), amount in amounts.items()
        ]

    def text(self) -> str | None:
        return jsontext.dumps(self.entries()) if self._amounts else None

    def save(self) -> None:
        TallyChange.objects.create(at=clock.Now(), entries=self.entries())


def fold() -> None:
    with connection.cursor() as cursor:
        cursor.execute(FOLD)


def forget_old_tallies() -> None:
    now = clock.now()
    old = Q(*(Q(span=span, start__lt=now - kept) for span, kept in KEPT_FOR.items()), _connector=Q.OR)
    Tally.objects.filter(old).delete()
