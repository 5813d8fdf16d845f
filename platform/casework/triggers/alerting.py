"""Telling someone that a trigger needs them, at most once a day for each sort of trouble."""

from datetime import timedelta

from agents.engine.throttling import is_throttled
from agents.models import Agent
from agents.setups import live_setup
from casework.notices.composing import ADMIN_ROLES, News
from casework.notices.making import tell
from casework.triggers import receipts
from casework.triggers.models import Trigger
from core import clock
from queues.models import Case
from queues.vocabulary import Status
from workspaces.actor import Actor
from workspaces.models import Membership
from workspaces.roles import Permission

LEADS = {
    "trigger.set_aside": "Mail was set aside",
    "trigger.unreachable": "A mailbox cannot be read",
    "trigger.refused": "A schedule could not start its run",
    "trigger.stuck": "Runs are not starting",
}
STUCK_AFTER = timedelta(hours=1)


def alert(trigger: Trigger, type: str, text: str) -> None:
    """Its last editor, if they can still act on it, or else the admins."""
    members = Membership.objects.filter(workspace_id=trigger.workspace_id, user__is_active=True)
    members = members.select_related("workspace", "user")
    author = members.filter(id=trigger.author_id).first() if trigger.author_id else None
    told = [author] if author and Actor.of(author).may(Permission.OPERATE, trigger) else None
    path = f"/w/{trigger.workspace.slug}/triggers/{trigger.slug}/"
    news = News(told or list(members.filter(role__in=ADMIN_ROLES)), f"{LEADS[type]}: {trigger.name}", text, path)
    tell(news, type, receipts.digest(trigger.id, f"{type} {clock.now():%F}".encode()))


def alert_if_stuck(trigger: Trigger, agent: Agent) -> None:
    """Inputs are in no queue, so no backlog alert covers them. An agent with a pace is meant to keep them waiting."""
    waiting = Case.objects.filter(queue_id=agent.id, status=Status.PENDING, updated_at__lt=clock.Now() - STUCK_AFTER)
    if waiting.exists() and not is_throttled(live_setup(agent.id)):
        why = "It is paused." if agent.paused_at else "Check that it is at work."
        alert(trigger, "trigger.stuck", f"A run of {agent.name} has waited for over an hour. {why}")
