"""Reading the audit log, newest first. Nothing changes or deletes an entry."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import Q, QuerySet

from core import jsontext
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import Input, Name, Time
from workspaces.actor import Actor
from workspaces.models import AuditEntry, User
from workspaces.roles import Permission

ACTIONS = """
WITH RECURSIVE found (action) AS (
    SELECT ''
    UNION ALL
    SELECT (SELECT min(action) FROM workspaces_auditentry WHERE workspace_id = %s AND action > found.action)
    FROM found WHERE action IS NOT NULL
)
SELECT action FROM found WHERE action > ''
"""


class AuditFilter(Input):
    # An email address, of a former member too.
    person: Name | None = None
    # Such as "member.removed", or "member" for all of those.
    action: Name | None = None
    # An id, or part of a name.
    subject: Name | None = None
    since: Time | None = None
    until: Time | None = None


class Change(NamedTuple):
    path: tuple[str, ...]
    before: Any
    after: Any


def entries(actor: Actor, wanted: AuditFilter) -> QuerySet[AuditEntry]:
    found = actor.visible(AuditEntry, Permission.ADMINISTER).order_by("-created_at", "-id")
    if wanted.person:
        user = User.objects.filter(email=wanted.person.strip().lower()).first()
        found = found.filter(user_id=user.id) if user else found.none()
    if wanted.action:
        family = [action for action in actions(actor) if wanted.action in (action, action.partition(".")[0])]
        found = found.filter(action__in=family)
    if wanted.subject:
        named = Q(subject__icontains=wanted.subject.strip())
        with suppress(ValueError):
            named |= Q(subject_id=UUID(wanted.subject.strip()))
        found = found.filter(named)
    if wanted.since:
        found = found.filter(created_at__gte=wanted.since)
    return found.filter(created_at__lt=wanted.until) if wanted.until else found


def older_than(found: QuerySet[AuditEntry], entry: AuditEntry) -> QuerySet[AuditEntry]:
    return found.filter(created_at__lte=entry.created_at).exclude(created_at=entry.created_at, id__gte=entry.id)


def page_of_entries(actor: Actor, wanted: AuditFilter, *, limit: int, after: UUID | None) -> list[AuditEntry]:
    found = entries(actor, wanted)
    if after:
        if (last := actor.visible(AuditEntry).filter(id=after).only("created_at").first()) is None:
            raise Invalid.field("cursor", "This is not a place in the audit log. Start again from its first page.")
        found = older_than(found, last)
    return list(found[:limit])


def actions(actor: Actor) -> list[str]:
    """Those that occur. A step through the index for each, where DISTINCT would read the whole log."""
    actor.require(Permission.ADMINISTER)
    with connection.cursor() as cursor:
        cursor.execute(ACTIONS, [actor.workspace.id])
        return [action for (action,) in cursor.fetchall()]


def changes(before: Any, after: Any, path: tuple[str, ...] = ()) -> Iterator[Change]:
    """The fields that differ, however deep."""
    if all(value is None or isinstance(value, dict) for value in (before, after)) and (before or after):
        old, new = before or {}, after or {}
        for name in new | old:
            yield from changes(old.get(name), new.get(name), (*path, name))
    # As text, since Python takes 1 for true and for 1.0.
    elif jsontext.encode(before) != jsontext.encode(after):
        yield Change(path, before, after)


def describe_entries(listed: Sequence[AuditEntry]) -> list[JsonObject]:
    # People choose their names, so a name alone does not say who it was.
    emails = dict(
        User.objects.filter(id__in={each.user_id for each in listed if each.user_id}).values_list("id", "email")
    )
    return [
        {
            "id": entry.id,
            "at": entry.created_at,
            "actor": entry.actor,
            "person": emails.get(entry.user_id) if entry.user_id else None,
            "api_key": entry.api_key_id,
            "action": entry.action,
            "subject": entry.subject,
            "subject_id": entry.subject_id,
            "changed": [".".join(change.path) for change in changes(entry.before, entry.after)],
            "before": entry.before,
            "after": entry.after,
        }
        for entry in listed
    ]
