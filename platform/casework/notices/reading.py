from collections.abc import Sequence

from django.db.models import QuerySet

from casework.notices.models import Notice
from core.clock import Now
from core.jsontext import JsonObject
from workspaces.actor import Actor
from workspaces.roles import Permission


def notices_of(actor: Actor) -> QuerySet[Notice]:
    return actor.visible(Notice).filter(membership=actor.membership)


def describe_notices(notices: Sequence[Notice]) -> list[JsonObject]:
    fields = ("id", "type", "title", "text", "path", "created_at", "read_at")
    return [
        {field: getattr(notice, field) for field in fields} | {"case": notice.case_id, "request": notice.request_id}
        for notice in notices
    ]


def mark_read(*, actor: Actor, notices: QuerySet[Notice]) -> int:
    """How many of the actor's own among them were unread."""
    actor.require(Permission.ANSWER)
    return (notices_of(actor) & notices).filter(read_at=None).update(read_at=Now())
