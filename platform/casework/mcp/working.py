"""Tools for working as a worker agent. Each call that names a run renews its lease."""

from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from agents import assistants, workers
from agents.engine import claiming
from agents.engine.orders import ChildCase, Ending, Update
from agents.engine.state import Hold
from agents.engine.updating import update_case
from agents.models import Agent
from agents.requests.asking import NewRequest
from casework.mcp.tools import Caller, Tool, as_data
from casework.web.waiting import wait_if_time_is_left
from core import limits
from core.errors import Problem
from core.jsontext import JsonObject
from core.validation import Id, Input, Slug
from queues import topics
from workspaces.roles import Permission

# Clients commonly give a call up after a minute.
WAIT_SECONDS = 45
HOW_TO_WORK = (
    "Work this one case by the agent's procedure, and end it with exactly one call to settle_case. Postpone means"
    ' "not yet"; fail means "not without a person". Record with update_case what you have done elsewhere as you go.'
    " If you make no call on the run before lease_expires_at, you lose the case."
)
NOTHING_TO_DO = "No case is ready: none is pending, or the agent is paused, out of its hours or at one of its limits."
ASKED = (
    "The run now waits, and you no longer hold its case. Once the request is answered, claim_case gives the run back"
    " with the answer under requests. Do not act as if it were approved."
)


class ClaimCase(Input):
    """Take a worker agent's next case. The result holds the agent's procedure and the run, which is null if there is
    nothing to do. Each call takes another case, so settle one before you claim the next."""

    agent: Slug
    wait_seconds: Annotated[int, Field(ge=0, le=WAIT_SECONDS, description="How long to wait for a case.")] = 0


def _claim_case(caller: Caller, claim: ClaimCase) -> JsonObject:
    agent = caller.actor.find(Agent, Permission.WORK, slug=claim.agent)
    if (claimed := assistants.claim_one(actor=caller.actor, agent=agent)) is None:
        if claim.wait_seconds:
            queue_ids = agent.assignments.filter(trigger=True).values_list("queue_id", flat=True)
            lanes = [topics.lane(lane) for lane in (agent.id, *queue_ids)]
            wait_if_time_is_left(caller.request, timedelta(seconds=claim.wait_seconds), lanes)
        return {"run": None, "detail": NOTHING_TO_DO}
    hold, run = claimed
    told = {
        field: getattr(hold.setup.spec, field) for field in ("procedure", "complete_when", "adds_to", "hands_over_to")
    }
    return {"instructions": HOW_TO_WORK, "agent": {"slug": agent.slug} | told} | as_data({"run": run})


class _OnRun(Input):
    run: Annotated[Id, Field(description="The id of the run that claim_case gave.")]


class Heartbeat(_OnRun):
    """Keep hold of your case while you work on it for a long time."""


def _heartbeat(caller: Caller, hold: Hold, _: Heartbeat) -> JsonObject:
    return {"lease_expires_at": workers.heartbeat(actor=caller.actor, run_id=hold.run_id)}


class UpdateCase(Update, _OnRun):
    """Record data or a note on your case. It is kept whatever happens next. Fields that you do not name stay."""


def _update_case(caller: Caller, hold: Hold, update: UpdateCase) -> JsonObject:
    done = update_case(hold=hold, update=update)
    return {"changed": list(done.changes)} | (done.receipt() if update.add else {})


class AddChildCases(_OnRun):
    """Add cases that come of your case, to queues that the agent adds to."""

    cases: Annotated[list[ChildCase], Field(min_length=1, max_length=limits.BATCH)]


def _add_child_cases(caller: Caller, hold: Hold, new: AddChildCases) -> JsonObject:
    return update_case(hold=hold, update=Update(add=new.cases)).receipt()


class AskPerson(NewRequest, _OnRun):
    """Put a question or an approval to people. The run waits, and a later claim_case gives it back with the answer.
    The title is the question; the arguments are what they need to know, or are to approve."""


def _ask_person(caller: Caller, hold: Hold, asked: AskPerson) -> JsonObject:
    request = workers.raise_request(actor=caller.actor, run_id=hold.run_id, new=asked)
    return {"request": request.id, "status": request.status, "detail": ASKED}


class SettleCase(Ending, _OnRun):
    """End your run. To fail, give a reason that a person can act on. To postpone, give until: a duration such as 2h
    or 3d, or an ISO 8601 time with a zone. To hand over, give the agent as to, and a note. The same call again gets
    the same answer."""


def _settle_case(caller: Caller, hold: Hold, given: SettleCase) -> JsonObject:
    ending = Ending.model_construct(**{field: getattr(given, field) for field in Ending.model_fields})
    [case] = workers.settle_runs(actor=caller.actor, endings=[(hold.run_id, ending)])
    if isinstance(case, Problem):
        raise case
    return as_data({"case": case})


class ReleaseCase(_OnRun):
    """Give your case back for the next worker to take. Only if you have done nothing about it yet."""


def _release_case(caller: Caller, hold: Hold, _: ReleaseCase) -> JsonObject:
    workers.put_back(actor=caller.actor, run_id=hold.run_id)
    return {"released": True}


def _on_run(name: str, arguments: type[_OnRun], act: Callable[[Caller, Hold, Any], JsonObject]) -> Tool:
    def renew_and_act(caller: Caller, given: _OnRun) -> JsonObject:
        hold = assistants.hold_for(actor=caller.actor, run_id=given.run)
        # First, so that an assistant whose call is refused has time to mend it.
        claiming.renew([hold])
        return act(caller, hold, given)

    return Tool(name, arguments, renew_and_act, (Permission.WORK,), mid_run=True)


TOOLS = (
    Tool("claim_case", ClaimCase, _claim_case, (Permission.WORK,)),
    _on_run("heartbeat", Heartbeat, _heartbeat),
    _on_run("update_case", UpdateCase, _update_case),
    _on_run("add_child_cases", AddChildCases, _add_child_cases),
    _on_run("ask_person", AskPerson, _ask_person),
    _on_run("settle_case", SettleCase, _settle_case),
    _on_run("release_case", ReleaseCase, _release_case),
)
