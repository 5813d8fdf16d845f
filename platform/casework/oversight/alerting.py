"""Incidents: people are told once when a trouble begins, and once when it has stayed away."""

import logging
import time
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection

from agents.engine.suspending import queue_owner
from agents.requests.audience import members_addressed
from casework.notices.composing import ADMIN_ROLES, ADMINS, News
from casework.notices.making import tell
from casework.notices.webhooks.announcing import announce
from casework.oversight.models import Alert, AlertRound
from casework.oversight.troubles import Survey, Trouble
from core import clock, db
from core.ids import derived_id
from core.jsontext import JsonObject
from core.live import hints
from queues import topics
from workspaces.actor import Actor
from workspaces.models import Membership, Shareable, Workspace
from workspaces.roles import Role

logger = logging.getLogger(__name__)

EVERY = timedelta(seconds=30)
# A trouble that comes and goes is one incident.
CALM_FOR = timedelta(minutes=2)
KEPT_FOR = timedelta(days=90)
SECONDS_PER_PASS = 1.0

# A workspace with nothing open, nothing happening and nothing wrong costs no look.
DUE = """
SELECT id FROM workspaces_workspace LEFT JOIN oversight_alertround ON workspace_id = id
WHERE id = ANY(ARRAY(
    SELECT workspace_id FROM queues_count WHERE cases > 0 AND status NOT IN ('completed', 'failed', 'canceled')
    UNION SELECT workspace_id FROM tallies_tally WHERE span = 'minute' AND start > %(now)s - interval '2 minutes'
    UNION SELECT workspace_id FROM oversight_alert WHERE cleared_at IS NULL
    UNION SELECT workspace_id FROM connections_connection WHERE failures_in_a_row > 0
    UNION SELECT workspace_id FROM triggers_mailcursor WHERE failures > 0
)) AND suspended_at IS NULL AND (due_at IS NULL OR due_at <= %(now)s)
ORDER BY due_at NULLS FIRST LIMIT 200
"""


def describe_alert(alert: Alert) -> JsonObject:
    subjects = {
        name: each and each.slug for name in ("queue", "agent", "connection") for each in [getattr(alert, name)]
    }
    return (
        {"id": alert.id, "kind": alert.kind, "status": "cleared" if alert.cleared_at else "open"}
        | {"title": alert.title, "text": alert.text, "path": f"/w/{alert.workspace.slug}/{alert.path}"}
        | subjects
        | {"opened_at": alert.created_at, "cleared_at": alert.cleared_at}
    )


def alert_pass() -> None:
    deadline = time.monotonic() + SECONDS_PER_PASS
    with connection.cursor() as cursor:
        cursor.execute(DUE, {"now": clock.now()})
        due = cursor.fetchall()
    for (workspace_id,) in due:
        try:
            if _claim(workspace_id):
                _look_at(workspace_id)
        except Exception as error:
            if db.is_outage(error):
                raise
            logger.exception("Could not look for trouble in workspace %s", workspace_id)
        if time.monotonic() > deadline:
            return


def _claim(workspace_id: UUID) -> bool:
    now = clock.now()
    AlertRound.objects.bulk_create([AlertRound(workspace_id=workspace_id, due_at=now)], ignore_conflicts=True)
    return bool(AlertRound.objects.filter(workspace_id=workspace_id, due_at__lte=now).update(due_at=now + EVERY))


@db.atomic
def _look_at(workspace_id: UUID) -> None:
    AlertRound.objects.select_for_update().get(workspace_id=workspace_id)
    workspace, now = Workspace.objects.get(id=workspace_id), clock.now()
    alerts = Alert.objects.filter(workspace=workspace)
    known = {(alert.subject_id, alert.kind): alert for alert in alerts.filter(cleared_at=None)}
    survey = Survey(workspace, now, known)
    for trouble in survey.troubles():
        if alert := known.get((trouble.subject.id, trouble.kind)):
            alert.text, alert.path, alert.last_seen_at = trouble.text, trouble.path, now
            alert.save(update_fields=["text", "path", "last_seen_at"])
        else:
            _spread(_open(workspace, trouble, now), "alert.opened")
    for alert in known.values():
        if now - alert.last_seen_at > CALM_FOR:
            alert.cleared_at = now
            alert.save(update_fields=["cleared_at"])
            _spread(alert, "alert.cleared", is_on=survey.thresholds.is_on(alert.kind, alert.subject_id))
            alerts.filter(cleared_at__lt=now - KEPT_FOR).delete()


def _open(workspace: Workspace, trouble: Trouble, now: datetime) -> Alert:
    subject = trouble.subject
    return Alert.objects.create(
        workspace=workspace,
        kind=trouble.kind,
        subject_id=subject.id,
        title=trouble.title,
        text=trouble.text,
        path=trouble.path,
        last_seen_at=now,
        **({str(subject._meta.model_name): subject} if isinstance(subject, Shareable) else {}),
    )


def _audience(alert: Alert) -> list[Membership]:
    """A queue's owner; and for the rest, those who can mend it."""
    if alert.queue:
        return members_addressed(alert.queue, queue_owner(alert.queue.id)) or members_addressed(alert.queue, ADMINS)
    members = Membership.objects.filter(workspace=alert.workspace, user__is_active=True).select_related("user")
    if subject := alert.agent or alert.connection:
        builders = members.filter(role__in=(*ADMIN_ROLES, Role.MANAGER, Role.BUILDER))
        return [member for member in builders if Actor.of(member).may(subject.changed_with, subject)]
    return list(members.filter(role__in=ADMIN_ROLES))


def _spread(alert: Alert, type: str, *, is_on: bool = True) -> None:
    described = describe_alert(alert)
    title, text = (f"All clear. {alert.title}", "This is over.") if alert.cleared_at else (alert.title, alert.text)
    if not is_on:
        title, text = f"Switched off. {alert.title}", "It may not be over, but Casework no longer watches for it."
    event_id = derived_id(alert.cleared_at or alert.created_at, f"{alert.id}/{type}")
    news = News(_audience(alert), title, text, described["path"], alert.queue_id)
    tell(news, type, event_id)
    announce(
        alert.workspace, type, event_id, news, {"alert": described}, alert.queue or alert.agent or alert.connection
    )
    hints.send(hints.Audience.WEB, [topics.workspace(alert.workspace_id)])
