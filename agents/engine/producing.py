"""Runs that have no case. An input is kept as a case in a hidden queue, for its leases, requests and timeline."""

from agents.engine.adding import Added, add_to
from agents.engine.ledger import Ledger
from agents.models import Agent, Assignment
from core import db
from core.errors import Conflict, Forbidden
from core.jsontext import JsonObject
from queues.models import Case, Queue
from queues.new_cases import NewCase
from queues.vocabulary import CLOSED, EventType, Status
from workspaces.actor import Actor
from workspaces.roles import Level, Permission

INPUTS_WAITING = 10_000


def may_fill(actor: Actor, agent: Agent) -> bool:
    """Whoever gives a producer its input decides what it adds."""
    barred = actor.barred(Queue, Level.WORK)
    return not agent.assignments.filter(role=Assignment.Role.PRODUCER, queue_id__in=barred).exists()


def require_filling(actor: Actor, agent: Agent) -> None:
    if not may_fill(actor, agent):
        raise Forbidden(f"This takes work access to every queue that {agent.name} adds to. Ask whoever manages them.")


@db.atomic
def start_producer(*, actor: Actor, agent: Agent, new: NewCase, source: JsonObject) -> Added:
    """A key that the agent was given before starts nothing. `source` says which trigger this is, for the run to see."""
    actor.require(Permission.OPERATE, agent)
    require_filling(actor, agent)
    if agent.live_revision_id is None:
        raise Conflict(f"{agent.name} has only a draft. Publish it first.", code="not_published")
    inputs = Queue(
        id=agent.id,
        workspace_id=agent.workspace_id,
        slug=f"@{agent.slug}",
        name=agent.name,
        holds_inputs=True,
        max_backlog=INPUTS_WAITING,
        max_postpones=actor.workspace.default_max_postpones,
    )
    Queue.with_inputs.bulk_create([inputs], ignore_conflicts=True)
    return add_to(inputs, [new], actor, source)[0]


def producer_is_busy(agent: Agent) -> bool:
    """Whether a run waits to start, is under way, waits on people or is postponed. Failed ones do not count."""
    still_open = [status for status in Status if status not in CLOSED]
    return Case.objects.filter(queue_id=agent.id, status__in=still_open).exists()


@db.atomic
def dismiss_input(*, actor: Actor, case: Case) -> None:
    """Take a failed run's input out of the inbox. It can still be run again."""
    actor.require(Permission.OPERATE, case)
    ledger = Ledger()
    ledger.lock([case.id])
    state = ledger.cases[case.id]
    if not state.is_input or state.status != Status.FAILED:
        raise Conflict("Only the input of a producer run that failed can be dismissed.", code="not_failed")
    ledger.move(state, Status.CANCELED, reason=state.reason)
    ledger.record(state, EventType.CANCELED, {"dismissed": True}, actor)
    ledger.save()
