from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from agents.engine.ledger import Ledger
from agents.engine.state import Hold
from agents.engine.suspending import open_request
from agents.grants import Audience, Policy
from agents.models import Request
from agents.requests.audience import policy_faults
from agents.setups import live_setup
from core import db, limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import FILLED, Name, Note, spell_path
from queues.data import Data

Choices = Annotated[list[Name], Field(max_length=limits.CHOICES)]


class NewRequest(Policy):
    kind: Literal["question", "approval"] = "question"
    title: Annotated[Note, FILLED]
    # What is to be approved, or what the person needs to know to answer.
    arguments: Data = {}
    choices: Choices = []


def policy_under(asks: Policy | None, stated: JsonObject) -> Policy:
    """An agent's `asks` decides who is asked and how. A request fills in only what that leaves open."""
    if asks and asks.addressees():
        stated = {
            field: value for field, value in stated.items() if field not in (*Audience.model_fields, "escalate_to")
        }
    return Policy.model_validate(stated | (asks.stored() if asks else {}))


@db.atomic
def ask(*, hold: Hold, new: NewRequest, step: int | None = None, raised_by: UUID | None = None) -> Request:
    if new.kind == "approval" and new.choices:
        raise Invalid.field("choices", "Only a question has choices.")
    # The live revision has the last word, so that tightening reaches a run that began before it.
    policy = policy_under(hold.setup.spec.asks, new.stored())
    policy = policy_under(live_setup(hold.setup.agent_id).spec.asks, policy.stored())
    if policy.addressees() == new.addressees() and (faults := policy_faults(hold.setup.workspace_id, policy)):
        raise Invalid({spell_path(path): [text] for path, text in faults})
    ledger, case = Ledger.holding(hold)
    fields = new.model_dump(include={"kind", "title", "arguments", "choices"})
    request = open_request(ledger, case, hold, policy, raised_by=raised_by, step=step, **fields)
    ledger.save()
    return request
