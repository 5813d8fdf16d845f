"""The runs that a worker holds, and their heartbeats."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from casework_client.api import Api, Backoff, Call, File, Reply, route
from casework_client.errors import CaseworkError, LeaseLost, ends_the_hold
from casework_client.exact_json import Json

SHORTEST_BEAT, LONGEST_BEAT = 0.25, 20.0
# The Date header counts whole seconds, and a server may refresh it only once in each.
DATE_LAG = 2
HEARTBEAT_THREADS = 8


class HeldRun:
    def __init__(self, api: Api, claimed: Json, sent_at: datetime) -> None:
        self.api = api
        self.claimed = claimed
        self.id: str = claimed["id"]
        self.lost = False
        self.backoff = Backoff(outlasts_suspension=True)
        self.renewed(claimed["lease_expires_at"], sent_at)

    def renewed(self, expires_at: str, sent_at: datetime) -> None:
        """Both times are the server's, so this machine's clock may be wrong."""
        left = (datetime.fromisoformat(expires_at) - sent_at).total_seconds() - DATE_LAG
        self.interval = min(max(left / 3, SHORTEST_BEAT), LONGEST_BEAT)
        self.beat_at = time.monotonic() + self.interval
        self.backoff.failures = 0

    def post(self, action: str, body: bytes) -> Json:
        reply: Json = self._send(Call("POST", route("runs", self.id, action), body)).json()
        return reply

    def upload(self, file: File) -> Json:
        reply: Json = self._send(Call.upload(route("runs", self.id, "attachments"), [file])).json()
        return reply

    def download(self, attachment_id: str) -> bytes:
        return self._send(Call("GET", route("runs", self.id, "attachments", attachment_id))).content

    def _send(self, call: Call) -> Reply:
        try:
            return self.api.send(call, patient=True)
        except CaseworkError as error:
            if ends_the_hold(error):
                self.lost = True
                raise LeaseLost(str(error)) from error
            raise


class Leases:
    """On threads of its own, so that a handler that blocks keeps its lease."""

    def __init__(self) -> None:
        self._held: set[HeldRun] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._senders = ThreadPoolExecutor(HEARTBEAT_THREADS, "casework-heartbeat")
        self._timer = threading.Thread(target=self._keep, daemon=True)
        self._timer.start()

    def keep(self, runs: list[HeldRun]) -> None:
        with self._changed:
            self._held.update(runs)
            self._changed.notify()

    def drop(self, runs: list[HeldRun]) -> None:
        with self._changed:
            self._held.difference_update(runs)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._timer.join()
        self._senders.shutdown(wait=False, cancel_futures=True)

    def _keep(self) -> None:
        with self._changed:
            while not self._closed:
                now = time.monotonic()
                for run in self._held:
                    if run.beat_at <= now and not run.lost:
                        run.beat_at = float("inf")
                        self._senders.submit(self._beat, run)
                self._changed.wait(SHORTEST_BEAT / 2 if self._held else None)

    def _beat(self, run: HeldRun) -> None:
        """One try, so that a run whose heartbeat fails holds up no other."""
        if run not in self._held:
            return
        # With no key, since a repeat does no harm and the server need not store the reply.
        call = Call("POST", route("runs", run.id, "heartbeat"), b"{}", timeout=max(run.interval, 5), key=None)
        try:
            reply = run.api.try_once(call)
            run.renewed(reply.json()["lease_expires_at"], reply.sent_at)
        except CaseworkError as error:
            # A key that was revoked, or lost its right to the run, renews nothing any more.
            run.lost = ends_the_hold(error) or getattr(error, "code", "") in (
                "unauthenticated",
                "forbidden",
                "not_found",
            )
            if not run.lost:
                run.beat_at = time.monotonic() + min(run.backoff.pause(error), run.interval)
