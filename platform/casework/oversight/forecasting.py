"""When each queue's line will be gone, and how many slots would keep up, if the last minutes are typical."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Min, Sum

from agents.models import Assignment, RunStatus
from core.jsontext import JsonObject
from queues.models import Queue
from queues.tallies.counting import Measure
from queues.tallies.models import Tally
from queues.vocabulary import Status

RECENT = timedelta(minutes=15)
SHORTEST_BASIS = timedelta(seconds=10)
# Arrivals come in bursts, so an agent that is busy all the time falls behind.
UTILISATION = 0.8
# Arrivals that all fell within so many minutes were a batch, which says nothing of what is to come.
BATCH_MINUTES = 2
# After these, a run's case is pending again.
STAYING = (RunStatus.HANDED_OVER, RunStatus.LOST, RunStatus.RELEASED)

# Queue, agent, measure, part, the sum, and the first minute that had any.
Entry = tuple[UUID, UUID, str, str, float, datetime]


class Recent:
    """What some queues' tallies hold for the last minutes."""

    def __init__(self, queue_ids: Sequence[UUID], now: datetime, window: timedelta = RECENT) -> None:
        self.now = now
        self.rows = Tally.objects.filter(queue_id__in=queue_ids, span="minute", start__gt=now - window)
        wanted = self.rows.exclude(measure__in=(Measure.WAITED, Measure.TOOK))
        self.entries = list(
            wanted.values_list("queue_id", "by_id", "measure", "part").annotate(Sum("amount"), Min("start"))
        )

    def amount(self, measure: Measure, *, queue: UUID | None = None, by: UUID | None = None, part: str = "") -> float:
        return sum(entry[4] for entry in self._of(measure, queue, by, part))

    def per_second(self, measure: Measure, *, queue: UUID, by: UUID | None = None, but: Sequence[str] = ()) -> float:
        """Since it began, if that was within the window."""
        began = min((entry[5] for entry in self._of(measure, queue, by, "")), default=self.now)
        amount = sum(entry[4] for entry in self._of(measure, queue, by, "") if entry[3] not in but)
        return amount / max(self.now - began, SHORTEST_BASIS).total_seconds()

    def _of(self, measure: Measure, queue: UUID | None, by: UUID | None, part: str) -> list[Entry]:
        return [
            entry
            for entry in self.entries
            if entry[2] == measure and queue in (None, entry[0]) and by in (None, entry[1]) and part in ("", entry[3])
        ]

    def steady_arrivals(self) -> set[UUID]:
        minutes = defaultdict(set)
        for queue_id, start in self.rows.filter(measure=Measure.ARRIVED).values_list("queue_id", "start"):
            minutes[queue_id].add(start)
        return {queue_id for queue_id, starts in minutes.items() if len(starts) > BATCH_MINUTES}


def forecast(queues: Sequence[Queue], by_status: Mapping[UUID, Mapping[str, int]], now: datetime) -> list[JsonObject]:
    recent = Recent([queue.id for queue in queues], now)
    steady = recent.steady_arrivals()
    triggers = Assignment.objects.filter(queue__in=queues, trigger=True).select_related("agent")
    consumers = {trigger.queue_id: trigger.agent for trigger in triggers}
    forecasts = []
    for queue in queues:
        consumer = consumers.get(queue.id)
        line = by_status[queue.id][Status.PENDING]
        arriving = recent.per_second(Measure.ARRIVED, queue=queue.id) if queue.id in steady else 0.0
        for_consumer = arriving
        if arriving and consumer:
            for_consumer += recent.per_second(Measure.RETURNED, queue=queue.id, by=consumer.id)
            arriving += recent.per_second(Measure.RETURNED, queue=queue.id)
        # Runs, not endings: a case that is postponed is no longer pending either.
        leaving = recent.per_second(Measure.RUNS, queue=queue.id, but=STAYING)
        needed = None
        if consumer and arriving and (runs := recent.amount(Measure.BUSY_RUNS, queue=queue.id, by=consumer.id)):
            seconds_each = recent.amount(Measure.BUSY_SECONDS, queue=queue.id, by=consumer.id) / runs
            needed = max(1, math.ceil(for_consumer * seconds_each / UTILISATION))
        forecasts.append(
            {
                "queue": queue.slug,
                "consumer": consumer and consumer.slug,
                "pending": line,
                "arriving_per_hour": round(arriving * 3600),
                "leaving_per_hour": round(leaving * 3600),
                "clears_in": 0 if not line else round(line / (leaving - arriving)) if leaving > arriving else None,
                "concurrency": consumer and consumer.concurrency,
                "concurrency_needed": needed,
            }
        )
    return forecasts
