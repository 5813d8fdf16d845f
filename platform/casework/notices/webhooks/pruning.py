"""Forgetting old deliveries and old read notices, a bounded batch at a time."""

import time
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet

from casework.notices.models import Notice
from casework.notices.webhooks.models import Delivery
from core.clock import Now

DELIVERIES_KEPT = timedelta(days=30)
READ_NOTICES_KEPT = timedelta(days=90)
BATCH = 10_000
EVERY_SECONDS = 60

_next_time = 0.0


def _delete_some(old: QuerySet[Any]) -> int:
    # The condition is repeated, for a delivery that is sent again just then.
    return old.filter(id__in=old.values("id")[:BATCH]).delete()[0]


def prune() -> bool:
    """Whether more may be left."""
    deliveries = Delivery.objects.filter(finished_at__lt=Now() - DELIVERIES_KEPT).order_by("finished_at")
    notices = Notice.objects.filter(read_at__lt=Now() - READ_NOTICES_KEPT).order_by("read_at")
    return BATCH in (_delete_some(deliveries), _delete_some(notices))


def prune_if_due() -> None:
    global _next_time
    if time.monotonic() >= _next_time and not prune():
        _next_time = time.monotonic() + EVERY_SECONDS
