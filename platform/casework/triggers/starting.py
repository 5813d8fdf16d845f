"""Starting a producer's run."""

from typing import Annotated

from pydantic import Field

from agents.engine.adding import Added
from agents.engine.producing import start_producer
from agents.models import Agent, Assignment
from core import db, limits
from core.errors import Conflict, Invalid
from core.jsontext import JsonObject
from core.text import clip
from core.validation import STORABLE, Input, parse
from queues.data import Data
from queues.new_cases import Key, NewCase
from workspaces.actor import Actor
from workspaces.roles import Permission

TITLE_CHARS = 100


class RunNow(Input):
    message: Annotated[str, Field(max_length=limits.NOTE_CHARS), STORABLE] = ""
    data: Data = {}
    key: Key | None = None


def is_producer(agent: Agent) -> bool:
    return agent.assignments.filter(role=Assignment.Role.PRODUCER).exists()


def check_producer(agent: Agent) -> None:
    if not is_producer(agent):
        mend = "Publish it with a queue that it adds to."
        raise Conflict(f"{agent.name} is not a producer, so it runs only on cases. {mend}", code="not_a_producer")


def with_message(data: object, message: str | None) -> object:
    if not message or not isinstance(data, dict):
        return data
    if "message" in data:
        raise Invalid.field("message", 'The data has a field "message" already. Rename that, or give no message.')
    return {"message": message} | data


@db.atomic
def run_now(*, actor: Actor, agent: Agent, order: RunNow) -> Added:
    """It starts even while another run is under way, since a person asked for it."""
    actor.require(Permission.OPERATE, agent)
    check_producer(agent)
    message = order.message if order.message.strip() else ""
    title = clip(" ".join(message.split()), TITLE_CHARS) or "Run now"
    new = parse(NewCase, {"title": title, "data": with_message(order.data, message), "key": order.key})
    source: JsonObject = {"kind": "person"}
    return start_producer(actor=actor, agent=agent, new=new, source=source)
