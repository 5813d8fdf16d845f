"""What a person can ask of an email trigger."""

from uuid import UUID

from casework.triggers import history
from casework.triggers.mail.progress import set_aside
from casework.triggers.models import Outcome, Trigger
from core import db
from core.clock import Now
from core.errors import Conflict, NotFound, Problem
from core.live import hints
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission


@db.atomic
def check_now(*, actor: Actor, trigger: Trigger, retry: bool = False) -> None:
    """With `retry`, the messages that were set aside are read again."""
    actor.require(Permission.OPERATE, trigger)
    if trigger.kind != "email":
        raise Problem("Only an email trigger has a mailbox to check.")
    if not Trigger.objects.filter(id=trigger.id, enabled=True).update(next_at=Now()):
        raise Conflict("This trigger is off. Turn it on first.", code="trigger_off")
    if retry:
        set_aside(trigger.id).exclude(uid=None).update(retry=True)
        history.announce(trigger)
    hints.send(hints.Audience.DISPATCHER, ["mailboxes"])


@db.atomic
def dismiss_message(*, actor: Actor, trigger: Trigger, entry_id: UUID) -> None:
    """The message stays in the mailbox, and its entry joins the rest of the history."""
    actor.require(Permission.OPERATE, trigger)
    if (entry := set_aside(trigger.id).select_for_update().filter(id=entry_id).first()) is None:
        raise NotFound("There is no such message set aside.")
    entry.delete()
    history.record(
        trigger, Outcome.SKIPPED, "dismissed", f"Dismissed by {actor.name}. {entry.detail}", title=entry.title
    )
    audit.record(actor, "trigger.message_dismissed", trigger.id, trigger.slug)
