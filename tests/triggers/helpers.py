from datetime import datetime

from django.db.models import F

from casework.triggers.mail.polling import start_due_checks
from core import clock
from core.models import Installation
from queues.models import Case
from tests.support.database import let_pass

PROCESS = """
queues: {tickets: {}, orders: {}}
agents:
  helpdesk: {kind: worker, consumes: [tickets]}
  collector: {kind: worker, adds_to: [orders]}
"""
MINUTELY = {"kind": "schedule", "every": "minute", "run": {"agent": "collector"}}
WEBHOOK = {"kind": "webhook", "add": {"queue": "tickets"}}
EMAIL = {"kind": "email", "connection": "mailbox", "add": {"queue": "tickets"}}


def put(tenant, spec, slug="source", status=None):
    return tenant.call("PUT", f"/triggers/{slug}", spec, status=status)


def history(tenant, slug="source"):
    """Oldest first."""
    return tenant.get(f"/triggers/{slug}/history", limit=1000)["results"][::-1]


def codes(tenant, slug="source"):
    return [entry["code"] for entry in history(tenant, slug)]


def cases(tenant, queue="tickets"):
    """Oldest first."""
    return sorted(tenant.get(f"/queues/{queue}/cases", limit=1000)["results"], key=lambda case: case["id"])


def inputs():
    return [case.content for case in Case.objects.filter(queue_id=F("agent_id")).order_by("id")]


def set_clock(time):
    Installation.objects.update(clock_offset=F("clock_offset") + (datetime.fromisoformat(time) - clock.now()))


def check_mail(after="15s"):
    let_pass(after)
    for thread in start_due_checks():
        thread.join()
