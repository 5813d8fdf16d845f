"""A trigger acts by itself, so whoever sets it up must hold the rights that it acts with."""

from agents.connections.models import Connection
from agents.engine.producing import may_fill, require_filling
from casework.triggers.models import Trigger
from core.errors import Forbidden
from workspaces.actor import Actor
from workspaces.roles import Level, Permission


def require_managing(actor: Actor, trigger: Trigger) -> None:
    actor.require(Permission.VIEW, trigger.target, *filter(None, [trigger.connection]))
    actor.require(Permission.BUILD, trigger.target)
    if trigger.agent:
        require_filling(actor, trigger.agent)
    if not may_manage(actor, trigger):
        raise Forbidden("This takes work access to the mailbox's connection. Ask whoever manages it.")


def may_manage(actor: Actor, trigger: Trigger) -> bool:
    mailbox_is_barred = trigger.connection_id in actor.barred(Connection, Level.WORK)
    fills = trigger.agent is None or may_fill(actor, trigger.agent)
    return actor.may(Permission.BUILD, trigger.target) and fills and not mailbox_is_barred


def actor_of(trigger: Trigger) -> Actor:
    return Actor.platform(trigger.workspace, f"Trigger “{trigger.name}”")
