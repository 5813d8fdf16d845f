"""How many more cases may be added: a queue's maximum backlog, and the operator's quota of open cases."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple
from uuid import UUID

from agents.engine import statements
from core.errors import Problem
from queues.counts import counts, open_cases
from queues.models import Queue
from queues.vocabulary import Status

RETRY_SECONDS = 30


class BacklogFull(Problem):
    """Nothing was added. `room` is how many new cases would fit now, and `most` how many ever could."""

    status = 429
    code = "backlog_full"
    retry_after = RETRY_SECONDS

    def __init__(self, limit: str, *, wanted: int, room: int, most: int) -> None:
        fit = f"Only {room:,} of these {wanted:,} new cases would fit, so none was" if room else "Nothing was"
        mend = f"Add at most {most:,} at a time." if wanted > most > 0 else "Stop adding, and try again later."
        super().__init__(f"{limit} {fit} added. {mend}")
        self.limit, self.wanted, self.room, self.most = limit, wanted, room, most
        # Of a run's add: the places of the new cases.
        self.new_places: list[int] = []

    def document(self) -> dict[str, object]:
        return super().document() | {"room": self.room}


class Limits(NamedTuple):
    workspace_id: UUID
    name: str
    due_in: str
    max_backlog: int | None
    max_open_cases: int | None


class Room:
    """Keeps count over one transaction. Where no limit is set it takes no lock and counts nothing."""

    def __init__(self) -> None:
        self._limits: dict[UUID, Limits] = {}
        # Pending cases by queue, and open ones by workspace.
        self._filled: dict[UUID, int] = {}

    def knows(self, queue: Queue, quota: int | None) -> None:
        self._limits[queue.id] = Limits(queue.workspace_id, queue.name, queue.due_in, queue.max_backlog, quota)

    def limits_of(self, queue_id: UUID) -> Limits:
        if queue_id not in self._limits:
            self._limits[queue_id] = Limits(*statements.read_room(queue_id=queue_id)[0])
        return self._limits[queue_id]

    def is_limited(self, queue_id: UUID) -> bool:
        """If so, adding to it is locked from here on, so that keys and counts can be relied on."""
        queue = self.limits_of(queue_id)
        if queue.max_backlog is None and queue.max_open_cases is None:
            return False
        if queue_id not in self._filled:
            # One lock for the workspace, since a run may add to several queues in any order.
            statements.lock_name(name=f"room {queue.workspace_id}")
            self._filled[queue_id] = counts([queue_id])[queue_id][Status.PENDING]
            if queue.max_open_cases is not None and queue.workspace_id not in self._filled:
                self._filled[queue.workspace_id] = open_cases(queue.workspace_id)
        return True

    def take(self, wanted: Mapping[UUID, int], *, closing: int = 0) -> None:
        """Make room for so many new cases by queue, or for none. `closing` cases close as these are added."""
        taken = Counter[UUID]()
        for queue_id, cases in wanted.items():
            if cases and self.is_limited(queue_id):
                queue = self._limits[queue_id]
                taken.update({queue_id: cases, queue.workspace_id: cases})
                if (most := queue.max_backlog) is not None:
                    limit = f"The backlog of {queue.name} holds at most {most:,} pending cases."
                    self._check(queue_id, taken[queue_id], most, limit)
                if (most := queue.max_open_cases) is not None:
                    limit = f"This workspace has a quota of {most:,} open cases."
                    self._check(queue.workspace_id, taken[queue.workspace_id], most + closing, limit)
        for place in taken.keys() & self._filled.keys():
            self._filled[place] += taken[place]

    def _check(self, place: UUID, wanted: int, most: int, limit: str) -> None:
        if wanted > (room := max(0, most - self._filled[place])):
            raise BacklogFull(limit, wanted=wanted, room=room, most=most)
