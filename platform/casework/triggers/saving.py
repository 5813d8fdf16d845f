"""Setting triggers up, switching them and removing them."""

from datetime import datetime
from typing import TypeVar

from agents.connections.models import Connection
from agents.models import Agent, Source
from agents.publishing import lock_set_up
from casework.triggers import history
from casework.triggers.mail.checking import start_from_now
from casework.triggers.models import Receipt, Trigger
from casework.triggers.rights import require_managing
from casework.triggers.specs import Email, Schedule, StartRun, TriggerSpec
from casework.triggers.starting import check_producer
from core import clock, db, jsontext
from core.errors import Conflict, Invalid, Problem
from core.jsontext import JsonObject
from core.text import suggest
from core.validation import Named, parse
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

MOST_TRIGGERS = {"schedule": 200, "webhook": 200, "email": 20}
Thing = TypeVar("Thing", Queue, Agent, Connection)


def _named(actor: Actor, model: type[Thing], field: str, slug: str, noun: str, **filters: str) -> Thing:
    rows = actor.visible(model).filter(**filters)
    if (found := rows.filter(slug=slug).first()) is None:
        raise Invalid.field(field, f'There is no {noun} "{slug}". {suggest(slug, rows.values_list("slug", flat=True))}')
    return found


def _wire(actor: Actor, trigger: Trigger, spec: TriggerSpec) -> None:
    name, effect = spec.effect
    if isinstance(effect, StartRun):
        trigger.queue, trigger.agent = None, _named(actor, Agent, "run.agent", effect.agent, "agent")
        try:
            check_producer(trigger.agent)
        except Problem as problem:
            raise Invalid.field("run.agent", problem.detail) from None
    else:
        trigger.queue, trigger.agent = _named(actor, Queue, f"{name}.queue", effect.queue, "queue"), None
    if isinstance(spec, Email):
        trigger.connection = _named(actor, Connection, "connection", spec.connection, "mailbox", kind="imap")


def _plan(trigger: Trigger, spec: TriggerSpec, now: datetime) -> None:
    if not trigger.enabled:
        trigger.next_at = None
    elif isinstance(spec, Email):
        trigger.next_at = now
    # A tick that is due stays due, so that an edit neither loses nor repeats it.
    elif isinstance(spec, Schedule) and not (trigger.next_at and trigger.next_at <= now):
        trigger.next_at = next(spec.ticks(now), None)


def _set_up(trigger: Trigger) -> JsonObject:
    return {**trigger.stored_spec, "enabled": trigger.enabled}


def _new(actor: Actor, slug: str, kind: str) -> Trigger:
    if Trigger.objects.filter(workspace=actor.workspace, kind=kind).count() >= MOST_TRIGGERS[kind]:
        raise Invalid.field("kind", f"A workspace has at most {MOST_TRIGGERS[kind]} {kind} triggers. Remove one first.")
    return Trigger(workspace=actor.workspace, slug=slug, kind=kind, stored_spec={})


@db.atomic
def save_trigger(*, actor: Actor, slug: str, spec: TriggerSpec, source: Source, force: bool = False) -> str:
    """Returns "created", "updated" or "unchanged". A file overwrites an edit from elsewhere only with `force`."""
    lock_set_up(actor)
    parse(Named, {"slug": slug})
    spec.check()
    found = Trigger.objects.select_for_update(no_key=True).filter(workspace=actor.workspace, slug=slug).first()
    if found and not actor.may(Permission.VIEW, found):
        raise Invalid.field("slug", f'The slug "{slug}" is taken. Choose another.')
    if found and found.kind != spec.kind:
        raise Invalid.field("kind", f'"{slug}" is of the kind "{found.kind}", for good. Use another slug.')
    trigger = found or _new(actor, slug, spec.kind)
    before, old = _set_up(trigger), trigger.stored_spec
    if isinstance(spec, Schedule):
        spec = spec.checked(old.get("time_zone", actor.workspace.time_zone))
    trigger.stored_spec = spec.stored()
    trigger.enabled = trigger.enabled if spec.enabled is None else spec.enabled
    if jsontext.encode(_set_up(trigger)) == jsontext.encode(before):
        return "unchanged"
    if found:
        require_managing(actor, found)
        if source == Source.FILE != found.source and not force:
            mend = "Copy the change into the file, or overwrite it by applying with force=true."
            raise Conflict(f"This trigger was last changed in the browser or by the API. {mend}", code="edited_since")
    _wire(actor, trigger, spec)
    require_managing(actor, trigger)
    if old.get("auth") != trigger.stored_spec.get("auth"):
        # A token has travelled with every delivery, so it must not become a signing key.
        trigger.sealed_secret = trigger.sealed_old_secret = ""
        trigger.secret_set_at = trigger.old_secret_until = None
    trigger.source, trigger.author = source, actor.membership
    _plan(trigger, spec, now := clock.now())
    trigger.save()
    if any(old.get(field) != trigger.stored_spec.get(field) for field in ("connection", "folder")):
        start_from_now(trigger, now)
    audit.record(actor, "trigger.saved", trigger.id, slug, before=before if found else None, after=_set_up(trigger))
    history.announce(trigger)
    return "updated" if found else "created"


@db.atomic
def switch_trigger(*, actor: Actor, trigger: Trigger, enabled: bool) -> None:
    """A schedule makes up no tick that it missed while off. A mailbox goes on where it stopped."""
    actor.require(Permission.OPERATE, trigger)
    if changed := Trigger.objects.select_for_update(no_key=True).filter(id=trigger.id, enabled=not enabled).first():
        changed.enabled = enabled
        _plan(changed, changed.spec, clock.now())
        changed.save()
        action = "trigger.turned_on" if enabled else "trigger.turned_off"
        audit.record(
            actor, action, trigger.id, trigger.slug, before={"enabled": not enabled}, after={"enabled": enabled}
        )
        history.announce(trigger)


@db.atomic
def remove_trigger(*, actor: Actor, trigger: Trigger) -> None:
    """The receipts of its mail stay, so that replies still find their cases."""
    require_managing(actor, trigger)
    if Trigger.objects.select_for_update().filter(id=trigger.id).first():
        audit.record(actor, "trigger.removed", trigger.id, trigger.slug, before=_set_up(trigger))
        history.announce(trigger)
        Receipt.objects.filter(workspace=actor.workspace, taker_id=trigger.id).delete()
        trigger.delete()
