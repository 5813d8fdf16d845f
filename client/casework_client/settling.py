"""Sending endings, as many in one call as are ready."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from casework_client.api import Api, Call, logger
from casework_client.endings import Ending, failure
from casework_client.errors import ApiError, CaseworkError, ends_the_hold
from casework_client.exact_json import dumps
from casework_client.leases import HeldRun
from casework_client.records import BATCH, BATCH_BYTES, listing

# How long an ending waits for those of handlers that are still at work.
LINGER_SECONDS = 0.005
REFUSAL_PAUSE = 5.0
# For how many seconds an ending is sent again, by the code of a refusal that may pass. Its work is done already.
PATIENCE = {"backlog_full": 300.0, "internal_error": 60.0}


def refused(ending: Ending, error: CaseworkError) -> Ending:
    """The run is still open, and its case must not be left to time out."""
    reason = f"The worker's handler ended with {ending.kind}, which was refused: {error}"
    said = f" Its reason was: {ending.fields['reason']}" if ending.fields.get("reason") else ""
    return failure("handler_error", f"{reason}{said}"[:10_000])


@dataclass(eq=False)
class Settlement:
    run: HeldRun
    ending: Ending
    is_last_resort: bool = False
    not_before: float = 0
    since: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.text = dumps({"id": self.run.id, "ending": self.ending.kind} | self.ending.fields)


class Settler:
    def __init__(self, api: Api, *, held: Callable[[], int], done: Callable[[list[HeldRun]], None]) -> None:
        self._api = api
        self._held = held
        self._done = done
        self._waiting: list[Settlement] = []
        self._changed = threading.Condition()
        self._closed = False

    def put(self, settlement: Settlement) -> None:
        with self._changed:
            self._waiting.append(settlement)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def run(self) -> None:
        while batch := self._next_batch():
            self._send(batch)

    def _next_batch(self) -> list[Settlement]:
        with self._changed:
            while not any(each.not_before <= time.monotonic() for each in self._waiting):
                if self._closed:
                    return []
                self._changed.wait(0.1 if self._waiting else None)
            self._changed.wait_for(lambda: len(self._waiting) >= self._held(), LINGER_SECONDS)
            batch: list[Settlement] = []
            later, size, now = [], 0, time.monotonic()
            for each in self._waiting:
                if each.not_before <= now and len(batch) < BATCH and size < BATCH_BYTES:
                    batch.append(each)
                    size += len(each.text)
                else:
                    later.append(each)
            self._waiting = later
            return batch

    def _send(self, batch: list[Settlement]) -> None:
        call = Call("POST", "/runs/settle", listing("runs", (each.text for each in batch)))
        errors: list[CaseworkError | None]
        try:
            results = self._api.send(call, patient=True).json()["results"]
            errors = [None if each["ok"] else ApiError(each["status"], each["error"]) for each in results]
        except CaseworkError as error:
            if len(batch) > 1:
                # One ending that spoils the whole call, by its size for one, must cost no other its own.
                for each in batch:
                    self._send([each])
                return
            errors = [error]
        pairs = zip(batch, errors, strict=True)
        self._done([each.run for each, error in pairs if error is None or not self._tries_again(each, error)])

    def _tries_again(self, settlement: Settlement, error: CaseworkError) -> bool:
        now = time.monotonic()
        if now - settlement.since < PATIENCE.get(getattr(error, "code", ""), 0):
            settlement.not_before = now + REFUSAL_PAUSE
            self.put(settlement)
            return True
        logger.warning("The ending of run %s was refused: %s", settlement.run.id, error)
        if settlement.is_last_resort or ends_the_hold(error):
            return False
        self.put(Settlement(settlement.run, refused(settlement.ending, error), is_last_resort=True))
        return True
