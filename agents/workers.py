"""Actions for outside workers. They name runs by id, so each starts from what the actor may see."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

import msgspec

from agents.describing import describe_cases, notes_on
from agents.engine import claiming, settling
from agents.engine.ledger import RunOver
from agents.engine.orders import Ending
from agents.engine.state import CaseState, Hold
from agents.models import Agent, Run
from agents.specs import Kind
from core import db, jsontext
from core.errors import Conflict, NotFound, Problem
from core.jsontext import JsonObject
from queues.data import undo
from queues.models import Case, Event
from queues.vocabulary import EventType
from workspaces.actor import Actor
from workspaces.roles import Permission


def _require_worker(slug: str, kind: str) -> None:
    if kind != Kind.WORKER:
        raise Conflict(f"{slug} is a {kind} agent, which Casework runs itself.", code="not_a_worker")


@db.atomic
def claim_runs(*, actor: Actor, agent: Agent, limit: int) -> list[JsonObject]:
    actor.require(Permission.WORK, agent)
    _require_worker(agent.slug, agent.kind)
    batch = claiming.claim(agent_id=agent.id, kinds=[Kind.WORKER], limit=limit)
    if batch is None:
        return []
    cases = Case.objects.in_bulk([claimed.case_id for claimed in batch.cases])
    notes = notes_on([case.id for case in cases.values() if case.version > 2])
    return [
        {
            "id": case["run"],
            "case": case,
            "notes": notes.get(case["id"], []),
            "revision": batch.setup.number,
            "lease_expires_at": batch.now + batch.setup.lease,
        }
        for case in describe_cases([cases[claimed.case_id] for claimed in batch.cases])
    ]


def _hold(run: Run) -> Hold:
    hold = Hold.of(run)
    _require_worker(hold.setup.slug, hold.setup.spec.kind)
    return hold


def hold_for(*, actor: Actor, run_id: UUID) -> Hold:
    actor.require(Permission.WORK)
    return _hold(actor.find(Run, id=run_id))


def heartbeat(*, actor: Actor, run_id: UUID) -> datetime:
    if (expiry := claiming.renew([hold_for(actor=actor, run_id=run_id)]).get(run_id)) is None:
        raise RunOver
    return expiry


def _digest(ending: Ending) -> str:
    fields = ending.model_dump(exclude_none=True, exclude={"id", "until"}) | {"until": str(ending.until)}
    return hashlib.blake2b(jsontext.encode_sorted(fields), digest_size=16).hexdigest()


@db.atomic
def settle_runs(*, actor: Actor, endings: Sequence[tuple[UUID, Ending]]) -> list[JsonObject | Problem]:
    """For each run, in order: its case as the ending left it, or the refusal."""
    actor.require(Permission.WORK)
    runs = actor.visible(Run).defer("receipt").in_bulk([run_id for run_id, _ in endings])
    results: dict[int, JsonObject | Problem] = {}
    settlements: dict[int, settling.Settlement] = {}
    for place, (run_id, ending) in enumerate(endings):
        try:
            if run_id not in runs:
                raise NotFound(f'There is no run "{run_id}" in this workspace.')
            settlements[place] = settling.Settlement(_hold(runs[run_id]), ending, digest=_digest(ending))
        except Problem as refusal:
            results[place] = refusal
    outcomes = dict(zip(settlements, settling.settle(list(settlements.values())), strict=True))
    settled = {place: outcome for place, outcome in outcomes.items() if isinstance(outcome, CaseState)}
    results |= zip(settled, describe_cases(list(settled.values())), strict=True)
    for place, outcome in outcomes.items():
        if isinstance(outcome, Problem):
            results[place] = _answer_again(settlements[place]) if isinstance(outcome, RunOver) else outcome
    return [results[place] for place in range(len(endings))]


def _answer_again(settlement: settling.Settlement) -> JsonObject | Problem:
    """The first answer if this very settle was made before, though the case may have moved on since."""
    run = Run.objects.get(id=settlement.hold.run_id)
    if run.receipt is None:
        return RunOver()
    if run.receipt["digest"] != settlement.digest:
        detail = f"This run was already settled in another way ({run.status}). A run has exactly one ending."
        return Conflict(detail, code="already_settled")
    then = msgspec.convert(run.receipt["case"], CaseState)
    [case] = describe_cases([then])
    later = Event.objects.filter(case_id=then.id, seq__gt=then.version, type=EventType.UPDATED)
    for event in later.order_by("-seq"):
        case["data"] = undo(case["data"], event.detail["changes"])
    return case
