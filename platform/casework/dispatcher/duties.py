"""The tasks that django-q2's workers run."""

import logging
from collections.abc import Callable

from django.contrib.sessions.backends.db import SessionStore
from django.db import connection

from agents.dispatch import dispatch_pass
from agents.engine import sweeping
from agents.requests.chasing import chase_requests
from casework.intake.importing import import_pass
from casework.notices.mailing import send_digests
from casework.notices.making import make_notices
from casework.notices.webhooks.duties import deliver
from casework.oversight.alerting import alert_pass
from casework.oversight.bulk_work import bulk_pass, forget_old_drafts
from casework.triggers.duties import fire_schedules, read_mailboxes
from core import db, idempotency, pulses
from queues import counts
from queues.attachments import tidying
from queues.tallies import counting as tallies

logger = logging.getLogger(__name__)


def _attempt(*steps: Callable[[], object]) -> None:
    """Nothing is raised to django-q2, which would store the failure. The next task does whatever is left."""
    for step in steps:
        try:
            step()
        except db.OUTAGE_ERRORS as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
            return
        except Exception:
            logger.exception("A duty failed")


def dispatch() -> None:
    _attempt(dispatch_pass)


def sweep() -> None:
    _attempt(
        sweeping.wake_due_cases,
        sweeping.expire_leases,
        chase_requests,
        counts.fold,
        tallies.fold,
        idempotency.forget_old_replies,
        SessionStore.clear_expired,
    )


def chores() -> None:
    _attempt(make_notices, import_pass, tidying.tidy_when_due)


def schedules() -> None:
    _attempt(fire_schedules)


def bulk() -> None:
    _attempt(bulk_pass)


def oversight() -> None:
    _attempt(alert_pass, forget_old_drafts, tallies.forget_old_tallies)


def mailboxes() -> None:
    _attempt(read_mailboxes)


def deliveries() -> None:
    _attempt(deliver)


def mail() -> None:
    _attempt(send_digests)


def beat() -> None:
    _attempt(lambda: pulses.beat(pulses.Role.DISPATCHER))
