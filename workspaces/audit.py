from uuid import UUID

from core.jsontext import JsonObject
from workspaces.actor import Actor
from workspaces.models import AuditEntry, User


def _by_address(actor: Actor) -> str:
    """Anyone can choose any name, another's too."""
    if actor.membership is None:
        return actor.name
    return actor.membership.user.email + actor.name.removeprefix(str(actor.membership.user))


def record(
    actor: Actor,
    action: str,
    subject_id: UUID,
    subject: str,
    *,
    before: JsonObject | None = None,
    after: JsonObject | None = None,
) -> None:
    AuditEntry.objects.create(
        workspace=actor.workspace,
        actor=_by_address(actor),
        user_id=actor.user_id,
        api_key_id=actor.api_key.id if actor.api_key else None,
        action=action,
        subject_id=subject_id,
        subject=subject,
        before=before,
        after=after,
    )


def record_for_installation(
    by: str, action: str, person: User, *, before: JsonObject | None = None, after: JsonObject | None = None
) -> None:
    """A change to a person's account, who may belong to no workspace."""
    AuditEntry.objects.create(
        actor=by, action=action, subject_id=person.id, subject=person.email, before=before, after=after
    )
