"""Starting the checks that are due. Each has a thread that outlives the pass, so none waits for another."""

import asyncio
import logging
import threading
from collections import Counter
from datetime import timedelta
from uuid import UUID

from casework.triggers.mail.checking import check, longest_check
from casework.triggers.models import Trigger
from casework.triggers.schedules import due
from core import clock, db

logger = logging.getLogger(__name__)

CHECKS_AT_ONCE = 200
CHECKS_PER_WORKSPACE = 4
GRACE = timedelta(seconds=10)

# This process's checks, each with its workspace.
_running: dict[threading.Thread, UUID] = {}


def _run(trigger: Trigger) -> None:
    try:
        asyncio.run(check(trigger))
    except db.OUTAGE_ERRORS as error:
        logger.warning("The database is out of reach: %s", error)
    except Exception:
        logger.exception("The check of the trigger %s broke", trigger.id)


def _claim(trigger: Trigger) -> bool:
    """Moving its time on is how one host claims a check, and also brings the check back if that host dies."""
    seen, trigger.next_at = trigger.next_at, clock.now() + longest_check(trigger) + GRACE
    return bool(Trigger.objects.filter(id=trigger.id, next_at=seen).update(next_at=trigger.next_at))


def start_due_checks() -> list[threading.Thread]:
    for ended in [thread for thread in _running if not thread.is_alive()]:
        del _running[ended]
    busy, started = Counter(_running.values()), []
    waiting = due("email").exclude(workspace_id__in=[each for each in busy if busy[each] >= CHECKS_PER_WORKSPACE])
    for trigger in waiting.select_related("connection", "cursor")[: CHECKS_AT_ONCE - len(_running)]:
        if busy[trigger.workspace_id] < CHECKS_PER_WORKSPACE and _claim(trigger):
            busy[trigger.workspace_id] += 1
            started.append(thread := threading.Thread(target=_run, args=[trigger], name="mailbox", daemon=True))
            thread.start()
            _running[thread] = trigger.workspace_id
    return started
