"""Takes runs that are new, answered or orphaned, carries many at once, and keeps their leases alive."""

import asyncio
import importlib
import logging
import signal
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from django.conf import settings

from agents.engine import claiming, losing
from agents.engine.ledger import RunOver
from agents.engine.settling import Settlement, settle
from agents.engine.state import Hold
from agents.runner import tool_calls
from agents.runner.journal import Cut, Journal, Suspended, stored
from core import db
from core.live.hints import Audience
from core.live.listening import listen
from queues.vocabulary import Cause

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1
STOP_GRACE_SECONDS = 5


class _Carried(NamedTuple):
    hold: Hold
    task: asyncio.Task[None]


class Runner:
    def __init__(self) -> None:
        # By run and attempt: a run can be back before its last attempt has left.
        self.carried: dict[tuple[UUID, int], _Carried] = {}
        self.wake = asyncio.Event()

    async def serve(self, stop: asyncio.Event) -> None:
        async with asyncio.TaskGroup() as duties:
            listening, taking, renewing = (
                duties.create_task(duty) for duty in (self._listen(), self._take(), self._renew())
            )
            await stop.wait()
            listening.cancel()
            taking.cancel()
            if self.carried:
                await asyncio.wait([each.task for each in self.carried.values()], timeout=STOP_GRACE_SECONDS)
            renewing.cancel()
        unfinished = list(self.carried.values())
        for each in unfinished:
            each.task.cancel()
        if tool_calls.sending:
            await asyncio.wait(tool_calls.sending, timeout=STOP_GRACE_SECONDS)
        with suppress(*db.OUTAGE_ERRORS):
            await db.in_thread(losing.give_up, [each.hold for each in unfinished])

    async def _listen(self) -> None:
        async for _ in listen(Audience.RUNNER):
            self.wake.set()

    async def _take(self) -> None:
        while True:
            self.wake.clear()
            if (room := settings.RUNNER_CAPACITY - len(self.carried)) > 0:
                # Shielded, or a stop at this moment would leave taken runs to their leases.
                await asyncio.shield(self._start(room))
            with suppress(TimeoutError):
                await asyncio.wait_for(self.wake.wait(), BEAT_SECONDS)

    async def _start(self, room: int) -> None:
        with suppress(*db.OUTAGE_ERRORS):
            for hold in await db.in_thread(claiming.take_for_runner, limit=room):
                self.carried[hold.run_id, hold.attempt] = _Carried(hold, asyncio.create_task(self._carry(hold)))

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            if carried := list({each.hold.run_id: each for each in self.carried.values()}.values()):
                with suppress(*db.OUTAGE_ERRORS):
                    renewed = await db.in_thread(claiming.renew, [each.hold for each in carried])
                    for each in carried:
                        if each.hold.run_id not in renewed:
                            each.task.cancel()

    async def work(self, hold: Hold) -> None:
        module = await asyncio.to_thread(importlib.import_module, f"agents.runner.{hold.setup.spec.kind}_run")
        try:
            await module.work(await stored(Journal, hold))
        except (RunOver, Suspended):
            pass
        except Cut as cut:
            await stored(settle, [cut.settlement])

    async def _carry(self, hold: Hold) -> None:
        try:
            await self.work(hold)
        except db.OUTAGE_ERRORS as error:
            logger.warning("Run %s lost the database: %s", hold.run_id, error)
        except Exception:
            logger.exception("Run %s broke", hold.run_id)
            reason = "Casework hit an error of its own on this case. Ask the operator to read the log, then retry."
            await db.in_thread(settle, [Settlement.failure(hold, Cause.INTERNAL_ERROR, reason)])
        finally:
            if len(self.carried) >= settings.RUNNER_CAPACITY:
                self.wake.set()
            del self.carried[hold.run_id, hold.attempt]


async def serve_until_signal() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await Runner().serve(stop)
