"""Claims runs for free slots, and sees each through to its ending."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from casework_client.api import Api, Backoff, Call, logger, route
from casework_client.case import Case, Handler
from casework_client.errors import ApiError, CaseworkError, LeaseLost, Unreachable
from casework_client.exact_json import dumps, given
from casework_client.handling import Caller
from casework_client.leases import HeldRun, Leases
from casework_client.records import BATCH
from casework_client.settling import Settlement, Settler, refused

# Short, because a worker that stops lets its last claim answer: to hang up on it could strand the runs in the reply.
CLAIM_WAIT = "3s"
CLAIM_TIMEOUT = 20
EMPTY_CLAIM_SECONDS = 0.1
# How long a worker that stops goes on asking what became of a claim that got no answer.
DOUBT_SECONDS = 5


class Worker:
    """A slot is taken from the claim until the server has the ending, as the server counts it."""

    def __init__(
        self,
        api: Api,
        agent: str,
        handler: Handler,
        *,
        concurrency: int,
        until_idle: bool,
        stop: threading.Event,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        if not callable(handler):
            raise TypeError("The handler must be a function that takes a case.")
        if not isinstance(concurrency, int) or concurrency < 1:
            raise ValueError("Use a concurrency of at least 1.")
        self._api = api
        self._claim_path = route("agents", agent, "claim")
        self._concurrency = concurrency
        self._until_idle = until_idle
        self._stop = stop
        self._signaled = False
        self._held = 0
        self._slot_freed = threading.Condition()
        self._crash: BaseException | None = None
        self._caller = Caller(handler, loop)
        self._handlers = ThreadPoolExecutor(concurrency, "casework-handler")
        self._settler = Settler(api, held=lambda: self._held, done=self._free)
        self._leases = Leases()

    def run(self) -> None:
        threading.Thread(target=self._guarded, args=[self._settler.run], daemon=True).start()
        with self._stopping_on_signals():
            try:
                self._claim_until_stopped()
            finally:
                with self._slot_freed:
                    self._slot_freed.wait_for(lambda: not self._held or self._crash)
                self._handlers.shutdown()
                self._settler.close()
                self._leases.close()
                self._caller.close()
        if self._crash:
            raise self._crash

    @property
    def _stopping(self) -> bool:
        return self._signaled or self._stop.is_set() or self._crash is not None

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        """A second signal ends the process at once."""
        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGTERM, signal.SIGINT) if is_main else ()

        def stop(*_: object) -> None:
            # A plain flag: the code that this interrupts may hold any lock.
            self._signaled = True
            for number in numbers:
                signal.signal(number, signal.SIG_DFL)

        before = {number: signal.signal(number, stop) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def _claim_until_stopped(self) -> None:
        while not self._stopping:
            with self._slot_freed:
                if not self._slot_freed.wait_for(lambda: self._held < self._concurrency, 0.5) or self._stopping:
                    continue
                held = self._held
            asked_at = time.monotonic()
            runs, were_delayed = self._claim(min(self._concurrency - held, BATCH))
            with self._slot_freed:
                self._held += len(runs)
            self._leases.keep(runs)
            for run in runs:
                self._handlers.submit(self._guarded, self._work, run, were_delayed)
            if self._until_idle and not runs:
                if not held:
                    return
                with self._slot_freed:
                    if self._held == held:
                        self._slot_freed.wait(1)
            elif not runs:
                # A server that is shutting down holds no call open.
                time.sleep(max(0, asked_at + EMPTY_CLAIM_SECONDS - time.monotonic()))

    def _claim(self, limit: int) -> tuple[list[HeldRun], bool]:
        """The runs, and whether the reply may be an old one."""
        call = Call.post(self._claim_path, given(limit=limit, wait=None if self._until_idle else CLAIM_WAIT))
        call.timeout = CLAIM_TIMEOUT
        backoff, in_doubt, deadline = Backoff(outlasts_suspension=True), False, float("inf")
        while True:
            try:
                reply = self._api.try_once(call)
                return [HeldRun(self._api, run, reply.sent_at) for run in reply.json()["runs"]], in_doubt
            except CaseworkError as error:
                is_fault = isinstance(error, ApiError) and error.status >= 500
                if not (is_fault or backoff.will_pass(error)):
                    raise
                in_doubt |= is_fault or (isinstance(error, Unreachable) and error.in_doubt)
                until = time.monotonic() + backoff.pause(error)
            while time.monotonic() < until and (in_doubt or not self._stopping):
                time.sleep(0.05)
            if self._stopping:
                deadline = min(deadline, time.monotonic() + DOUBT_SECONDS)
                if not in_doubt or time.monotonic() > deadline:
                    return [], False

    def _work(self, run: HeldRun, was_delayed: bool) -> None:
        try:
            if self._stopping:
                run.post("release", b"{}")
                return self._free([run])
            if was_delayed:
                # By now its lease may have run out, and the case gone to another worker.
                run.post("heartbeat", b"{}")
        except CaseworkError as error:
            logger.warning("Run %s was not started: %s", run.id, error)
            return self._free([run])
        ending = self._caller.decide(Case(run.claimed, run))
        if ending.kind == "ask":
            try:
                with suppress(LeaseLost):
                    run.post("requests", dumps(ending.fields).encode())
                return self._free([run])
            except CaseworkError as error:
                ending = refused(ending, error)
        return self._settler.put(Settlement(run, ending))

    def _free(self, runs: list[HeldRun]) -> None:
        self._leases.drop(runs)
        with self._slot_freed:
            self._held -= len(runs)
            self._slot_freed.notify_all()

    def _guarded(self, work: Callable[..., None], *arguments: object) -> None:
        """A fault of the client's own ends the worker, where it would otherwise hold its slots for ever."""
        try:
            work(*arguments)
        except BaseException as error:
            with self._slot_freed:
                self._crash = error
                self._slot_freed.notify_all()
