"""SIGTERM for workers on the caller's event loop, which run on threads that cannot take signals."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A process has one handler for the signal, however many workers it runs.
_stops: dict[threading.Event, asyncio.AbstractEventLoop] = {}


def _stop_all(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for stop, loop in _stops.items():
        # Not here: the code that this interrupts may hold the event's lock.
        loop.call_soon_threadsafe(stop.set)


@contextmanager
def set_on_sigterm(stop: threading.Event) -> Iterator[None]:
    """A program with a handler of its own, such as a web server, keeps it. A second signal ends the process at once."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) not in (signal.SIG_DFL, _stop_all):
        yield
        return
    _stops[stop] = asyncio.get_running_loop()
    signal.signal(signal.SIGTERM, _stop_all)
    try:
        yield
    finally:
        del _stops[stop]
        if not _stops and signal.getsignal(signal.SIGTERM) is _stop_all:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
