"""How fast one API key may call. Each web process counts alone, in memory, so a call costs no write."""

import math
import threading
import time
from uuid import UUID

from django.conf import settings

from core.errors import Problem

COSTLY_CALLS_PER_MINUTE = 600
MINUTE = 60
SWEEP_PAST_KEYS = 10_000


class RateLimited(Problem):
    status = 429
    code = "rate_limited"

    def __init__(self, calls: str, seconds: float) -> None:
        self.retry_after = math.ceil(seconds)
        super().__init__(f"This key may make {calls} a minute. Nothing was done. Try again in {self.retry_after} s.")


class Allowances:
    """A minute's calls may come at once, and are earned back evenly. Only the time when all are back is kept."""

    def __init__(self) -> None:
        self._whole_at: dict[UUID, float] = {}
        self._lock = threading.Lock()

    def take(self, key_id: UUID, per_minute: int, now: float) -> float:
        """0 if the call may go ahead, or else the seconds until one may."""
        with self._lock:
            owed = max(self._whole_at.get(key_id, now) - now, 0) + MINUTE / per_minute
            # Rounded, since sums of floats would otherwise refuse the last call of an allowance.
            if (excess := round(owed - MINUTE, 6)) > 0:
                return excess
            if key_id not in self._whole_at and len(self._whole_at) >= SWEEP_PAST_KEYS:
                self._whole_at = {key: at for key, at in self._whole_at.items() if at > now}
            self._whole_at[key_id] = now + owed
            return 0


_all_calls, _costly_calls = Allowances(), Allowances()


def spend(key_id: UUID, *, costly: bool = False) -> None:
    now = time.monotonic()
    if seconds := _all_calls.take(key_id, settings.API_CALLS_PER_MINUTE, now):
        raise RateLimited(f"{settings.API_CALLS_PER_MINUTE:,} calls", seconds)
    if costly and (seconds := _costly_calls.take(key_id, COSTLY_CALLS_PER_MINUTE, now)):
        raise RateLimited(f"{COSTLY_CALLS_PER_MINUTE:,} exports, previews and tests", seconds)
