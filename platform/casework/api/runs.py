"""The calls of an outside worker."""

from datetime import timedelta
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpResponse
from pydantic import AfterValidator, ConfigDict, Field
from rest_framework.request import Request

from agents import workers
from agents.describing import describe_case, describe_run
from agents.engine.intervening import stop_run
from agents.engine.orders import ChildCase, Ending, Update
from agents.engine.updating import update_case
from agents.models import Agent, Run
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.web.waiting import stop_if_caller_left, wait_if_time_is_left
from core import durations, limits
from core.errors import Problem
from core.jsontext import JsonObject
from core.validation import Duration, Id, Input, Slug, parse
from queues import topics
from workspaces.roles import Permission


def _short_enough(wait: timedelta) -> timedelta:
    if wait > limits.CLAIM_WAIT:
        raise ValueError(f"Wait at most {durations.spell(limits.CLAIM_WAIT)}, then call again.")
    return wait


class Claim(Input):
    limit: Annotated[int, Field(ge=1, le=limits.BATCH)] = 1
    wait: Annotated[Duration, AfterValidator(_short_enough)] | None = None


class ClaimEndpoint(Endpoint):
    @operation("claim_runs", body=Claim, example={"limit": 10, "wait": "30s"}, reply=shapes.Claimed)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Claim work.

        `wait` holds the call open until there is some. It also gives producers' runs, and runs whose request was
        answered.
        """
        agent, claim = self.actor.find(Agent, Permission.WORK, slug=slug), self.body(Claim)
        stop_if_caller_left(request)
        runs = workers.claim_runs(actor=self.actor, agent=agent, limit=claim.limit)
        if not runs and claim.wait:
            lanes = [agent.id, *agent.assignments.filter(trigger=True).values_list("queue_id", flat=True)]
            wait_if_time_is_left(request, claim.wait, [topics.lane(lane) for lane in lanes])
        return reply({"runs": runs})


class RunEndpoint(Endpoint):
    @operation("get_run", reply=shapes.Run)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show a run, with its transcript and calls."""
        return reply(describe_run(self.actor.find(Run, id=id), self.actor))


class MidRunEndpoint(Endpoint):
    mid_run = True


class HeartbeatEndpoint(MidRunEndpoint):
    @operation("heartbeat", reply=shapes.Lease)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Renew a run's lease."""
        return reply({"id": id, "lease_expires_at": workers.heartbeat(actor=self.actor, run_id=id)})


class ReleaseEndpoint(Endpoint):
    @operation("release_run", reply=shapes.Run)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Give a case back unworked."""
        workers.put_back(actor=self.actor, run_id=id)
        return reply(describe_run(self.actor.find(Run, Permission.WORK, id=id), self.actor))


class StopEndpoint(Endpoint):
    @operation("stop_run", reply=shapes.Case)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Stop a run. Its case fails with the cause `stopped`."""
        return reply(describe_case(stop_run(actor=self.actor, run=self.actor.find(Run, id=id)), self.actor))


class UpdateEndpoint(MidRunEndpoint):
    @operation(
        "update_case", body=Update, example={"data": {"ticket": "T-77"}, "note": "Opened a ticket"}, reply=shapes.Case
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Record something on a run's case. `data` merges by top-level key, and null is a value."""
        hold = workers.hold_for(actor=self.actor, run_id=id)
        return reply(describe_case(update_case(hold=hold, update=self.body(Update)).case, self.actor))


class Children(Input):
    queue: Slug | None = None
    cases: Annotated[list[ChildCase], Field(max_length=limits.BATCH)]


class RunCasesEndpoint(MidRunEndpoint):
    @operation(
        "add_cases_in_run",
        body=Children | ChildCase,
        example={"queue": "follow-ups", "cases": [{"title": "Call back"}]},
        reply=shapes.AddedChildren,
        status=(200, 201),
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Add cases from a run. Send one or a batch."""
        hold, body = workers.hold_for(actor=self.actor, run_id=id), self.json()
        if isinstance(body, dict) and "cases" in body:
            batch = parse(Children, body)
            children = [child.model_copy(update={"queue": child.queue or batch.queue}) for child in batch.cases]
        else:
            children = [parse(ChildCase, body)]
        done = update_case(hold=hold, update=Update(add=children))
        return reply(done.receipt(), 201 if any(case.created for case in done.added) else 200)


class SettleEndpoint(MidRunEndpoint):
    @operation(
        "settle_run",
        body=Ending,
        example={"ending": "postpone", "until": "2h", "reason": "No reply yet"},
        reply=shapes.Case,
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Settle a run. The same settle again gets the same answer; another ending, or a lost lease, gets 409."""
        [result] = workers.settle_runs(actor=self.actor, endings=[(id, self.body(Ending))])
        if isinstance(result, Problem):
            raise result
        return reply(result)


class RunEnding(Input):
    model_config = ConfigDict(extra="allow")
    id: Id


class RunEndings(Input):
    runs: Annotated[list[RunEnding], Field(max_length=limits.BATCH)]


class EndingOfRun(Ending):
    id: Id


class Endings(Input):
    runs: Annotated[list[EndingOfRun], Field(max_length=limits.BATCH)]


def _result(run_id: UUID, outcome: JsonObject | Problem) -> JsonObject:
    if isinstance(outcome, Problem):
        return {"id": run_id, "ok": False, "status": outcome.status, "error": outcome.document()}
    return {"id": run_id, "ok": True, "status": 200, "case": outcome}


class SettleManyEndpoint(MidRunEndpoint):
    @operation(
        "settle_runs",
        body=Endings,
        example={"runs": [{"id": "01942f6e-8c1a-7b3e-9d52-6f0a4c7e21b8", "ending": "complete"}]},
        reply=shapes.SettledRuns,
    )
    def post(self, request: Request) -> HttpResponse:
        """Settle many runs. A bad ending is refused alone, in its own result, so that the rest still end."""
        runs = parse(RunEndings, self.json()).runs
        outcomes: list[Any] = []
        for place, run in enumerate(runs):
            try:
                outcomes.append(parse(Ending, run.model_extra, at=("runs", place)))
            except Problem as refusal:
                outcomes.append(refusal)
        valid = [place for place, outcome in enumerate(outcomes) if isinstance(outcome, Ending)]
        settled = workers.settle_runs(actor=self.actor, endings=[(runs[place].id, outcomes[place]) for place in valid])
        for place, outcome in zip(valid, settled, strict=True):
            outcomes[place] = outcome
        return reply({"results": [_result(run.id, outcome) for run, outcome in zip(runs, outcomes, strict=True)]})
