"""Telling someone that a trigger needs them, at most once a day for each sort of trouble."""

from casework.notices.composing import ADMIN_ROLES, News
from casework.notices.making import tell
from casework.triggers import receipts
from casework.triggers.models import Trigger
from core import clock
from workspaces.actor import Actor
from workspaces.models import Membership
from workspaces.roles import Permission

LEADS = {
    "trigger.set_aside": "Mail was set aside",
    "trigger.unreachable": "A mailbox cannot be read",
    "trigger.refused": "A schedule could not start its run",
}


def alert(trigger: Trigger, type: str, text: str) -> None:
    """Its last editor, if they can still act on it, or else the admins."""
    members = Membership.objects.filter(workspace_id=trigger.workspace_id, user__is_active=True)
    members = members.select_related("workspace", "user")
    author = members.filter(id=trigger.author_id).first() if trigger.author_id else None
    told = [author] if author and Actor.of(author).may(Permission.OPERATE, trigger) else None
    path = f"/w/{trigger.workspace.slug}/triggers/{trigger.slug}/"
    news = News(told or list(members.filter(role__in=ADMIN_ROLES)), f"{LEADS[type]}: {trigger.name}", text, path)
    tell(news, type, receipts.digest(trigger.id, f"{type} {clock.now():%F}".encode()))
