"""Proof that our own processes were up, so that an outage of ours is not blamed on a healthy worker."""

import logging
import threading
from datetime import timedelta
from enum import StrEnum

from django.db import Error, connection
from django.db.models import DurationField, ExpressionWrapper, F
from django.db.models.functions import Now as RealNow

from core.models import Pulse

logger = logging.getLogger(__name__)

INTERVAL = timedelta(seconds=1)
BREAK = timedelta(seconds=2.5)

# Real time, not the movable clock: moving that must not look like an outage.
BEAT = """
INSERT INTO core_pulse AS pulse (role, since, seen_at) VALUES (%(role)s, now(), now())
ON CONFLICT (role) DO UPDATE SET seen_at = now(), since = CASE
    WHEN pulse.seen_at < greatest(now() - %(break)s::interval, pg_postmaster_start_time()) THEN now()
    ELSE pulse.since END
"""


class Role(StrEnum):
    WEB = "web"
    DISPATCHER = "dispatcher"


def beat(role: Role) -> None:
    with connection.cursor() as cursor:
        cursor.execute(BEAT, {"role": role.value, "break": f"{BREAK.total_seconds()} seconds"})


def beat_until(stop: threading.Event, role: Role) -> None:
    while not stop.is_set():
        try:
            beat(role)
        except Error as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
        stop.wait(INTERVAL.total_seconds())


def uptimes() -> dict[str, timedelta]:
    """How long each role that is up now has been up."""
    uptime = ExpressionWrapper(F("seen_at") - F("since"), output_field=DurationField())
    return dict(Pulse.objects.filter(seen_at__gte=RealNow() - BREAK).values_list("role", uptime))
