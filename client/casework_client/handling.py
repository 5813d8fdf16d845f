"""Calling a handler, and turning whatever it does into an ending."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable

from casework_client.api import logger
from casework_client.case import Case, Handler
from casework_client.endings import Ending, failure
from casework_client.errors import LeaseLost

NO_ENDING = (
    "The worker's handler returned no ending. It may have acted already: check, then retry."
    " A handler must return case.complete(), fail(), postpone(), handover() or ask()."
)


class Caller:
    """Async handlers share one event loop, so that they can share its connections."""

    def __init__(self, handler: Handler, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._handler = handler
        self._loop = loop
        self._lock = threading.Lock()
        self._runner: threading.Thread | None = None

    def decide(self, case: Case) -> Ending:
        result: object
        try:
            result = self._handler(case)
            if inspect.isawaitable(result):
                result = asyncio.run_coroutine_threadsafe(_caught(result), self._running_loop()).result()
                if isinstance(result, BaseException):
                    raise result
        except BaseException as error:
            if not isinstance(error, LeaseLost):
                logger.exception("The handler raised on case %s.", case.id)
            return failure("handler_error", f"The worker's handler raised {_told(error)}")
        if not isinstance(result, Ending):
            logger.error("The handler returned no ending for case %s.", case.id)
            return failure("no_ending", NO_ENDING)
        return result

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._runner = threading.Thread(target=_run_until_stopped, args=[self._loop], daemon=True)
                self._runner.start()
            return self._loop

    def close(self) -> None:
        if self._loop and self._runner:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._runner.join()


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop):
        loop.run_forever()


async def _caught(work: Awaitable[object]) -> object:
    """A SystemExit that left the task would stop the loop under every other handler."""
    try:
        return await work
    except BaseException as error:
        return error


def _told(error: BaseException) -> str:
    name = type(error).__name__
    try:
        return f"{name}: {str(error)[:5000]}".removesuffix(": ")
    except Exception:
        return name
