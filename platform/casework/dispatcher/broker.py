"""A django-q2 broker that stores no tasks. The case table is the queue, and a task is one pass over it."""

import multiprocessing
import os
import select
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psycopg
from django.conf import settings
from django.db import connection
from django_q.brokers import Broker
from django_q.conf import Conf
from django_q.signing import SignedPackage

from agents.engine.claiming import ready_agents
from casework.dispatcher import duties
from core import db
from core.live.hints import Audience

POLL_SECONDS = 1.0


class Desk(NamedTuple):
    """A place for one task at a time, so that a slow duty never delays another."""

    name: str
    duty: Callable[[], None]
    # The hint that makes it due before the next poll.
    topic: str


SWEEP = Desk("sweep", duties.sweep, "sweep")
DESKS = (
    Desk("dispatch-1", duties.dispatch, "work"),
    Desk("dispatch-2", duties.dispatch, "work"),
    SWEEP,
    Desk("chores", duties.chores, "chores"),
    Desk("schedules", duties.schedules, "schedules"),
    Desk("bulk", duties.bulk, "bulk"),
    Desk("oversight", duties.oversight, "oversight"),
    Desk("mailboxes", duties.mailboxes, "mailboxes"),
    Desk("deliveries", duties.deliveries, "deliveries"),
    *([Desk("mail", duties.mail, "mail")] if settings.EMAIL_HOST else []),
)
_PLACES = {desk.name: place for place, desk in enumerate(DESKS)}


class DutyBroker(Broker):  # type: ignore[misc]
    """Made before the cluster forks. Its pusher calls `dequeue`, and its monitor `acknowledge`."""

    def __init__(self, list_key: str | None = None) -> None:
        super().__init__(list_key)
        self.cache = None
        self.busy_until = multiprocessing.RawArray("d", len(DESKS))
        self.last_swept = multiprocessing.RawValue("d", time.monotonic())
        self.freed, self.tell_freed = os.pipe()
        self.listener: psycopg.Connection[object] | None = None
        self.due: set[str] = set()
        self.next_poll = 0.0

    def ping(self) -> bool:
        return True

    def dequeue(self) -> list[tuple[str, str]]:
        """Never raises, since django-q2 would sleep for ten seconds."""
        self._wait()
        tasks = []
        for desk, place in zip(DESKS, _PLACES.values(), strict=True):
            if desk.topic in self.due and self.busy_until[place] < time.monotonic():
                self.due.remove(desk.topic)
                if desk.duty is not duties.dispatch or self._work_is_ready():
                    self.busy_until[place] = time.monotonic() + Conf.TIMEOUT + 5
                    task = {"id": desk.name, "name": desk.name, "func": desk.duty, "args": (), "kwargs": {}}
                    tasks.append((desk.name, SignedPackage.dumps(task | {"ack_failure": True})))
        return tasks

    def acknowledge(self, task_id: str) -> None:
        self.busy_until[_PLACES[task_id]] = 0
        if task_id == SWEEP.name:
            self.last_swept.value = time.monotonic()
        self.wake()

    def wake(self) -> None:
        os.write(self.tell_freed, b".")

    def close(self) -> None:
        os.close(self.freed)
        os.close(self.tell_freed)

    def _wait(self) -> None:
        """Until a hint comes, a desk is freed or the poll is due."""
        try:
            sources = [self.freed, self.listener.fileno()] if self.listener else [self.freed]
            if self.freed in select.select(sources, [], [], max(0, self.next_poll - time.monotonic()))[0]:
                os.read(self.freed, 4096)
            if self.listener:
                for hint in self.listener.notifies(timeout=0):
                    self.due.update(hint.payload.split())
        except psycopg.Error:
            self.listener, self.next_poll = None, 0
        if time.monotonic() >= self.next_poll:
            self._poll()

    def _poll(self) -> None:
        if self.listener is None:
            with suppress(psycopg.Error):
                listener = psycopg.connect(**db.connection_params(), autocommit=True)
                listener.execute(f"LISTEN {Audience.DISPATCHER}")
                self.listener = listener
        duties.beat()
        self.due.update(desk.topic for desk in DESKS)
        self.next_poll = time.monotonic() + (POLL_SECONDS if self.listener else POLL_SECONDS / 4)

    def _work_is_ready(self) -> bool:
        try:
            return bool(ready_agents())
        except db.OUTAGE_ERRORS:
            connection.close()
            return True
