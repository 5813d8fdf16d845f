"""Adding cases as they stood in another system: some are closed already, and some postponed."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from pydantic import ConfigDict

from agents.engine.adding import Added, Arrival, admit, are_new
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState
from core import db
from core.errors import Forbidden
from core.jsontext import JsonObject
from queues.models import Queue
from queues.new_cases import NewCase
from queues.vocabulary import CLOSED, Cause, EventType, Status
from workspaces.actor import Actor
from workspaces.roles import Permission


class Standing(msgspec.Struct):
    product: str
    # Pending, postponed or closed.
    status: Status
    # What else the product said of the case, for its timeline.
    was: dict[str, str]
    until: datetime | None = None
    reason: str | None = None
    cause: Cause | None = None


class CarriedCase(NewCase):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    standing: Standing


def takes_room(case: NewCase | None) -> bool:
    return case is not None and not (isinstance(case, CarriedCase) and case.standing.status in CLOSED)


def require_right_to_carry_over(actor: Actor, queue: Queue) -> None:
    """A closed case uses up its key, so that its item is never worked. That is as much as to cancel it."""
    if not actor.may(Permission.OPERATE, queue):
        mend = "Use a key that also has the operate scope." if actor.api_key else "Ask an operator to import it."
        code = "scope_missing" if actor.api_key else ""
        raise Forbidden(f"This file brings in closed or postponed cases, which you may not do. {mend}", code=code)


@db.atomic
def carry_over(*, actor: Actor, queue: Queue, cases: Sequence[CarriedCase], source: JsonObject) -> list[Added]:
    """A case whose key is taken changes nothing about the first."""
    actor.require(Permission.ADD_CASES, queue)
    if any(new.standing.status != Status.PENDING for new in cases):
        require_right_to_carry_over(actor, queue)
    ledger = Ledger()
    ledger.schemas.check_new(((queue.id, new) for new in cases), listed_in="cases")
    arrivals = [Arrival(queue.workspace_id, queue.id, new, actor) for new in cases]
    if ledger.room.is_limited(queue.id):
        fresh = (new for new, is_new in zip(cases, are_new(arrivals), strict=True) if is_new)
        ledger.room.take({queue.id: sum(map(takes_room, fresh))})
    added = admit(ledger, arrivals, source)
    for new, result in zip(cases, added, strict=True):
        if result.created:
            _stand(ledger, ledger.cases[result.id], new.standing, actor)
    ledger.save()
    return added


def _stand(ledger: Ledger, case: CaseState, standing: Standing, by: Actor) -> None:
    """Its event is none of the endings, so that nothing downstream acts on old news."""
    if standing.status in CLOSED:
        ledger.arrive_closed(case, standing.status, standing.reason, standing.cause)
    elif standing.until:
        ledger.move(case, Status.POSTPONED)
        case.postponed_until = case.requested_until = standing.until
    told = {"until": standing.until, "reason": standing.reason}
    detail = {"from": standing.product, "status": case.status, "was": standing.was}
    ledger.record(case, EventType.CARRIED_OVER, detail | {name: each for name, each in told.items() if each}, by)
