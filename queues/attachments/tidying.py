"""Removing the files that no attachment has: those of uploads that never committed, and of deleted attachments."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from uuid import UUID

from core import clock
from queues.attachments.models import Blob
from queues.attachments.storing import MARKERS, marker_of, path_of, storage

# No upload's transaction lasts this long.
GRACE = timedelta(days=1)
EVERY_SECONDS = 600
SECONDS_AT_A_TIME = 2

_next_time = 0.0


def _stale_markers() -> Iterator[UUID]:
    try:
        _, names = storage().listdir(MARKERS)
    except FileNotFoundError:
        return
    before = (clock.now() - GRACE - datetime.fromtimestamp(0, UTC)) // timedelta(milliseconds=1)
    # An id begins with its time.
    yield from (UUID(name) for name in names if re.fullmatch("[0-9a-f]{32}", name) and int(name[:12], 16) < before)


def _removals() -> Iterator[None]:
    """One file at each step. The file goes before what records it, so a crash leaves no orphan."""
    for blob_id in _stale_markers():
        if not Blob.objects.filter(id=blob_id).exists():
            storage().delete(path_of(blob_id))
        storage().delete(marker_of(blob_id))
        yield
    # A blob is shared only from an attachment that has it, so one that has none never gets another.
    while unused := list(Blob.objects.filter(attachments=None)[:1_000]):
        for blob in unused:
            storage().delete(path_of(blob.id))
            blob.delete()
            yield


def tidy() -> bool:
    """Whether it got to the end."""
    deadline = time.monotonic() + SECONDS_AT_A_TIME
    return all(time.monotonic() < deadline for _ in _removals())


def tidy_when_due() -> None:
    global _next_time
    if time.monotonic() >= _next_time:
        # Set first, so that a storage that is down is not tried again at once.
        _next_time = time.monotonic() + EVERY_SECONDS
        if not tidy():
            _next_time = 0
