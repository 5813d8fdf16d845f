"""Tell other processes that something changed. A hint may be lost, so every listener also polls.

NOTIFY holds a database-wide lock until its transaction is on disk. Hints therefore go out after the commit, from one
thread per process, merged when they come fast.
"""

import itertools
import logging
import os
import threading
import time
from collections.abc import Iterable
from enum import StrEnum

from django.db import connection, transaction

from core import db

logger = logging.getLogger(__name__)

TOPICS_PER_NOTIFY = 150  # a payload holds 8,000 bytes
PAUSE_SECONDS = 0.005
PAGE_PAUSE_SECONDS = 0.03


class Audience(StrEnum):
    WEB = "casework_web"
    DISPATCHER = "casework_dispatcher"
    RUNNER = "casework_runner"


class _Sender:
    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.changed = threading.Condition()
        self.waiting: dict[Audience, set[str]] = {}
        self.thread: threading.Thread | None = None

    def put(self, audience: Audience, topics: Iterable[str]) -> None:
        with self.changed:
            if audience not in self.waiting:
                self.changed.notify()
            self.waiting.setdefault(audience, set()).update(topics)
            if self.thread is None:
                self.thread = threading.Thread(target=self.run, name="hints", daemon=True)
                self.thread.start()

    def run(self) -> None:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.waiting)
                waiting, self.waiting = self.waiting, {}
            try:
                db.outlasting(0.1, lambda: _notify(waiting))  # noqa: B023
            except db.OUTAGE_ERRORS as error:
                logger.warning("Dropped hints while the database is out of reach: %s", error)
            time.sleep(PAUSE_SECONDS)
            # Pages can wait a little longer than work can.
            with self.changed:
                self.changed.wait_for(lambda: self.waiting.keys() - {Audience.WEB}, PAGE_PAUSE_SECONDS)


def _notify(waiting: dict[Audience, set[str]]) -> None:
    params: list[str] = []
    for audience, topics in waiting.items():
        remaining = iter(topics)
        while payload := " ".join(itertools.islice(remaining, TOPICS_PER_NOTIFY)):
            params += [audience.value, payload]
    if params:
        with connection.cursor() as cursor:
            rows = ", ".join(["(%s, %s)"] * (len(params) // 2))
            cursor.execute(f"SELECT pg_notify(channel, topics) FROM (VALUES {rows}) hint (channel, topics)", params)


_sender = _Sender()


def send(audience: Audience, topics: Iterable[str] = ("work",)) -> None:
    """Send once the current transaction commits. A topic is a short word with no spaces."""
    transaction.on_commit(lambda: _sender.put(audience, topics))
