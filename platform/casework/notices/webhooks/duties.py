"""The dispatcher's pass. Turns run side by side on one event loop, which stands still while the database is used."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar
from uuid import UUID

from django.db import connection

from casework.notices.webhooks import turns
from casework.notices.webhooks.pruning import prune_if_due
from casework.notices.webhooks.recording import finish
from core import db
from core.live import hints

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

PASS_SECONDS = 1.0
LOOK_SECONDS = 0.25
MOST_TURNS = 100
OUTAGE_SECONDS = 10
STRAGGLERS = "webhook-stragglers"


def deliver() -> None:
    if ready := turns.ready_webhooks():
        _Pass().run(ready)
    prune_if_due()


def _contained(step: Callable[[], Result], webhook_id: UUID) -> Result | None:
    """One webhook's trouble stops no other. Whatever it leaves undone is done again."""
    try:
        return step()
    except Exception as error:
        if db.is_outage(error):
            raise
        logger.exception("A turn of webhook %s failed", webhook_id)
        return None


class _Pass:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        # A name lookup takes a thread, and one that hangs must not take the last.
        self.loop.set_default_executor(ThreadPoolExecutor(MOST_TURNS))
        self.sending: dict[asyncio.Task[None], turns.Turn] = {}
        # Ready to look at, yet with nothing to do: an open transaction holds the feed back.
        self.stuck: set[UUID] = set()
        self.deadline = time.monotonic() + PASS_SECONDS

    def run(self, ready: list[UUID]) -> None:
        try:
            while ready or self.sending:
                for webhook_id in ready:
                    if len(self.sending) < MOST_TURNS and time.monotonic() < self.deadline:
                        self._begin(webhook_id)
                        self._finish_some(0)
                self._finish_some(LOOK_SECONDS)
                if time.monotonic() > self.deadline:
                    hints.send(hints.Audience.DISPATCHER, ["deliveries"])
                    break
                ready = [each for each in turns.ready_webhooks() if each not in self.stuck]
        finally:
            if self.sending:
                # They end on a thread, which the process waits for as it stops. The next pass need not.
                threading.Thread(target=self._see_out, name=STRAGGLERS, daemon=False).start()
            else:
                self._close()

    def _begin(self, webhook_id: UUID) -> None:
        turn = _contained(partial(turns.begin, webhook_id), webhook_id)
        if turn is None or not turn.got_anywhere:
            self.stuck.add(webhook_id)
        if turn and turn.parcels:
            self.sending[self.loop.create_task(turns.send(turn))] = turn
        elif turn:
            _contained(partial(finish, turn), webhook_id)

    def _finish_some(self, seconds: float | None) -> None:
        if not self.sending:
            return
        waiting = asyncio.wait(self.sending, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        for task in self.loop.run_until_complete(waiting)[0]:
            turn = self.sending.pop(task)
            if error := task.exception():
                logger.error("Sending to webhook %s failed", turn.webhook.id, exc_info=error)
                self.stuck.add(turn.webhook.id)
            _contained(partial(db.outlasting, OUTAGE_SECONDS, partial(finish, turn)), turn.webhook.id)

    def _see_out(self) -> None:
        while self.sending:
            try:
                self._finish_some(None)
                hints.send(hints.Audience.DISPATCHER, ["deliveries"])
            except db.OUTAGE_ERRORS as error:
                logger.warning("Deliveries were not recorded, and will be sent again: %s", error)
            connection.close()
        self._close()

    def _close(self) -> None:
        self.loop.run_until_complete(self.loop.shutdown_asyncgens())
        self.loop.close()
