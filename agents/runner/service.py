"""Takes model runs that the dispatcher has claimed, carries many at once, and keeps their leases alive."""

import asyncio
import importlib
import logging
import signal
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings

from agents.engine import claiming, losing
from agents.engine.ledger import RunOver
from agents.engine.settling import Settlement, settle
from agents.engine.state import Hold
from agents.runner.briefing import brief
from core import db
from core.live.hints import Audience
from core.live.listening import listen
from queues.vocabulary import Cause

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1
STOP_GRACE_SECONDS = 5


@dataclass
class _Carried:
    hold: Hold
    task: asyncio.Task[None] = field(init=False)
    acted: bool = False

    def note_effect(self) -> None:
        self.acted = True


class Runner:
    def __init__(self) -> None:
        self.carried: dict[UUID, _Carried] = {}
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
        with suppress(*db.OUTAGE_ERRORS):
            for acted in (False, True):
                await db.in_thread(
                    losing.give_up, [each.hold for each in unfinished if each.acted == acted], acted=acted
                )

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
                self.carried[hold.run_id] = each = _Carried(hold)
                each.task = asyncio.create_task(self._carry(each))

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            if carried := list(self.carried.values()):
                with suppress(*db.OUTAGE_ERRORS):
                    renewed = await db.in_thread(claiming.renew, [each.hold for each in carried])
                    for each in carried:
                        if each.hold.run_id not in renewed:
                            # A run that has only just settled gets a moment to write its last step.
                            asyncio.get_running_loop().call_later(BEAT_SECONDS, each.task.cancel)

    async def _carry(self, each: _Carried) -> None:
        hold = each.hold
        try:
            module = await asyncio.to_thread(importlib.import_module, "agents.runner.model_run")
            briefing = await db.in_thread(db.outlasting, 10, lambda: brief(hold))
            await module.ModelRun(hold, briefing, each.note_effect).work()
        except RunOver:
            pass
        except db.OUTAGE_ERRORS as error:
            logger.warning("Run %s lost the database: %s", hold.run_id, error)
        except Exception:
            logger.exception("Run %s broke", hold.run_id)
            reason = "Casework hit an error of its own on this case. Ask the operator to read the log, then retry."
            await db.in_thread(settle, [Settlement.failure(hold, Cause.INTERNAL_ERROR, reason)])
        finally:
            if len(self.carried) >= settings.RUNNER_CAPACITY:
                self.wake.set()
            del self.carried[hold.run_id]


async def serve_until_signal() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await Runner().serve(stop)
