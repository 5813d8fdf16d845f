"""Who is waiting where, right now. The map, the forecast and the alerts all start from it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import connection
from django.db.models import Count, Min

from agents.models import Run, RunStatus
from queues.models import Case
from queues.vocabulary import CLOSED, Status

# Counting a line costs as much as it is long.
LONGEST_COUNTED = 1_000

LINES = """
SELECT lanes.lane, line.cases, head.since FROM unnest(%(lanes)s::uuid[]) lanes (lane),
LATERAL (
    SELECT count(*) AS cases FROM (
        SELECT FROM queues_case WHERE lane = lanes.lane AND queue_id <> ALL(%(barred)s::uuid[])
        ORDER BY priority, id LIMIT %(most)s
    ) counted
) line,
LATERAL (
    SELECT min(since) AS since FROM generate_series(0, 2) priorities (priority), LATERAL (
        SELECT coalesce(since, created_at) AS since FROM queues_case
        WHERE lane = lanes.lane AND priority = priorities.priority AND queue_id <> ALL(%(barred)s::uuid[])
        ORDER BY id LIMIT 20
    ) firsts
) head
WHERE line.cases > 0
"""
OLDEST = """
SELECT DISTINCT ON (queues.id) queues.id, first.id, first.created_at
FROM unnest(%(queues)s::uuid[]) queues (id), unnest(%(statuses)s::text[]) statuses (status), LATERAL (
    SELECT id, created_at FROM queues_case
    WHERE queue_id = queues.id AND status = statuses.status AND status > '' ORDER BY id LIMIT 1
) first
ORDER BY queues.id, first.id
"""
OPEN = [status for status in Status if status not in CLOSED]


@dataclass(frozen=True)
class Line:
    # Up to LONGEST_COUNTED.
    cases: int
    # When the case that has waited longest got in line.
    since: datetime


def lines_in(lanes: Collection[UUID], barred_queues: Collection[UUID] = ()) -> dict[UUID, Line]:
    """By the id of a queue, its cases that wait for its consumer; by an agent's, those that were sent to it."""
    with connection.cursor() as cursor:
        cursor.execute(LINES, {"lanes": list(lanes), "barred": list(barred_queues), "most": LONGEST_COUNTED})
        return {lane: Line(cases, since) for lane, cases, since in cursor.fetchall()}


def resumable_since(agent_ids: Collection[UUID]) -> dict[UUID | None, datetime]:
    """By agent, since when a run that was answered or interrupted has waited to go on. Its case is in no lane."""
    ready = Run.objects.filter(agent_id__in=agent_ids, status=RunStatus.READY).values("case_id")
    return dict(Case.objects.filter(id__in=ready).values_list("agent_id").annotate(Min("updated_at")))


def oldest_open(queue_ids: Collection[UUID]) -> dict[UUID, tuple[UUID, datetime]]:
    """By queue, the id of that case and when it was added."""
    with connection.cursor() as cursor:
        cursor.execute(OLDEST, {"queues": list(queue_ids), "statuses": [status.value for status in OPEN]})
        return {queue_id: (case_id, added) for queue_id, case_id, added in cursor.fetchall()}


def slots_taken(agent_ids: Collection[UUID]) -> dict[UUID, int]:
    running = Run.objects.filter(agent_id__in=agent_ids, status=RunStatus.RUNNING)
    return dict(running.values_list("agent_id").annotate(Count("agent_id")))
