from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from agents.engine.ledger import Ledger
from agents.engine.state import Hold
from agents.engine.suspending import open_request
from agents.grants import Policy
from agents.models import Request
from agents.requests.audience import policy_faults
from core import db, limits
from core.errors import Invalid
from core.validation import FILLED, Name, Note, spell_path
from queues.data import Data

Choices = Annotated[list[Name], Field(max_length=limits.CHOICES)]


class NewRequest(Policy):
    kind: Literal["question", "approval"] = "question"
    title: Annotated[Note, FILLED]
    # What is to be approved, or what the person needs to know to answer.
    arguments: Data = {}
    choices: Choices = []


@db.atomic
def ask(*, hold: Hold, new: NewRequest, step: int | None = None, raised_by: UUID | None = None) -> Request:
    """Put a request to people. The agent's own `asks` decides who and how; a request fills in what that leaves open."""
    if new.kind == "approval" and new.choices:
        raise Invalid.field("choices", "Only a question has choices.")
    asks = hold.setup.spec.asks
    stated = new.stored()
    if asks and asks.addressees():
        stated = {
            field: value for field, value in stated.items() if field not in ("people", "teams", "roles", "escalate_to")
        }
    if faults := policy_faults(hold.setup.workspace_id, Policy.model_validate(stated)):
        raise Invalid({spell_path(path): [text] for path, text in faults})
    policy = Policy.model_validate(stated | (asks.stored() if asks else {}))
    ledger, case = Ledger.holding(hold)
    fields = new.model_dump(include={"kind", "title", "arguments", "choices"})
    request = open_request(ledger, case, hold, policy, raised_by=raised_by, step=step, **fields)
    ledger.save()
    return request
