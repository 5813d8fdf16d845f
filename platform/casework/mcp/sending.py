"""Tools that bring work and news in."""

from typing import Annotated

from pydantic import Field

from agents.engine.adding import add_cases
from agents.engine.signaling import Sent, Signal, send_signal, send_signal_by_key
from casework.mcp.tools import Caller, Tool
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import Id, Input, Slug
from queues.models import Case, Queue
from queues.new_cases import Key, NewCase
from workspaces.roles import Permission


class AddCases(Input):
    """Add cases to a queue, all or none. Give each a key that names its item, such as an invoice number: adding a key
    again adds nothing, so the call is then safe to repeat. While you hold a run, use add_child_cases instead."""

    queue: Slug
    cases: Annotated[list[NewCase], Field(min_length=1, max_length=limits.BATCH)]


def _add_cases(caller: Caller, new: AddCases) -> JsonObject:
    queue = caller.actor.find(Queue, Permission.ADD_CASES, slug=new.queue)
    return {"cases": add_cases(actor=caller.actor, queue=queue, cases=new.cases)}


class SendSignal(Signal):
    """Tell a case that something has happened, which wakes it if it waits for that. Name the case by its id, or by
    its queue and key."""

    case: Id | None = None
    queue: Slug | None = None
    key: Key | None = None


def _send_signal(caller: Caller, signal: SendSignal) -> Sent:
    actor = caller.actor
    if signal.case and not (signal.queue or signal.key):
        return send_signal(actor=actor, case=actor.find(Case, Permission.SIGNAL, id=signal.case), signal=signal)
    if signal.queue and signal.key and not signal.case:
        queue = actor.find(Queue, Permission.SIGNAL, slug=signal.queue)
        return send_signal_by_key(actor=actor, queue=queue, key=signal.key, signal=signal)
    raise Invalid.field("case", 'Give either "case", or both "queue" and "key".')


TOOLS = (
    Tool("add_cases", AddCases, _add_cases, (Permission.ADD_CASES,)),
    Tool("send_signal", SendSignal, _send_signal, (Permission.SIGNAL,)),
)
