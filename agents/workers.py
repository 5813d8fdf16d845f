"""Actions for outside workers and people. They name runs by id, so each starts from what the actor may see."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

import msgspec

from agents import people
from agents.describing import describe_cases, notes_on
from agents.engine import claiming, losing, settling
from agents.engine.ledger import Ledger, RunOver, RunWaiting
from agents.engine.orders import Ending
from agents.engine.state import CaseState, Hold
from agents.models import Agent, Request, Run
from agents.news import NO_NEWS, News
from agents.requests.asking import NewRequest, ask
from agents.requests.describing import describe_requests
from agents.specs import DISPATCHED, Kind
from core import db, jsontext, limits
from core.errors import Conflict, Forbidden, NotFound, Problem
from core.jsontext import JsonObject
from queues.attachments.describing import attachments_on, describe_attachment
from queues.data import undo
from queues.models import Case, Event, Queue
from queues.vocabulary import EventType
from workspaces.actor import Actor
from workspaces.roles import Permission

# For each run of a claim. The API lists the rest.
CHILDREN_LISTED = 1_000
CHILDREN_BYTES = 8 * limits.MEGABYTE


def _require_outside(slug: str, kind: str) -> None:
    if kind in DISPATCHED:
        raise Conflict(f"{slug} is a {kind} agent, which Casework runs itself.", code="not_a_worker")


def _describe(actor: Actor, holds: Sequence[Hold]) -> list[JsonObject]:
    cases = Case.objects.in_bulk([hold.case_id for hold in holds])
    notes = notes_on([case.id for case in cases.values() if case.version > 2])
    attached = attachments_on(notes)
    asked = defaultdict(list)
    for request in describe_requests(list(Request.objects.filter(case_id__in=notes).order_by("id"))):
        asked[request["case"] or request["input"]].append(request)
    news = News({*notes, *(case.id for case in cases.values() if case.is_input)}, actor.barred(Queue))
    expiries = dict(Run.objects.filter(id__in=[hold.run_id for hold in holds]).values_list("id", "lease_expires_at"))
    return [
        {
            "id": hold.run_id,
            "case": case if case["queue"] else None,
            "input": None if case["queue"] else news.inputs[hold.case_id],
            **(news.of(hold.case_id, CHILDREN_LISTED, CHILDREN_BYTES) if hold.case_id in notes else NO_NEWS),
            "notes": notes.get(hold.case_id, []),
            "requests": asked[hold.case_id],
            "attachments": [describe_attachment(each) for each in attached[hold.case_id]],
            "revision": hold.setup.number,
            "lease_expires_at": expiries[hold.run_id],
        }
        for hold, case in zip(holds, describe_cases([cases[hold.case_id] for hold in holds], actor), strict=True)
    ]


@db.atomic
def claim_runs(*, actor: Actor, agent: Agent, limit: int) -> list[JsonObject]:
    actor.require(Permission.WORK, agent)
    _require_outside(agent.slug, agent.kind)
    if agent.kind == Kind.PEOPLE:
        hold = people.take_next(actor=actor, agent=agent)
        return _describe(actor, [hold] if hold else [])
    batch = claiming.claim(agent_id=agent.id, kinds=[Kind.WORKER], limit=limit, by=actor)
    return _describe(actor, batch.holds() if batch else [])


def _hold(actor: Actor, run: Run) -> Hold:
    hold = Hold.of(run, actor if run.user_id else None)
    _require_outside(hold.setup.slug, hold.setup.spec.kind)
    if run.user_id not in (None, actor.user_id):
        raise Forbidden("Someone else has taken this case.")
    return hold


def hold_for(*, actor: Actor, run_id: UUID) -> Hold:
    run = actor.find(Run, Permission.WORK, id=run_id)
    actor.require(Permission.WORK, run)
    return _hold(actor, run)


def heartbeat(*, actor: Actor, run_id: UUID) -> datetime:
    if (expiry := claiming.renew([hold_for(actor=actor, run_id=run_id)]).get(run_id)) is None:
        raise RunWaiting if Run.objects.filter(id=run_id, ended_at=None).exists() else RunOver
    return expiry


def raise_request(*, actor: Actor, run_id: UUID, new: NewRequest) -> Request:
    hold = hold_for(actor=actor, run_id=run_id)
    if hold.person is not None:
        raise Conflict("A person asks a colleague by handing the case over.", code="not_a_worker")
    return ask(hold=hold, new=new, raised_by=actor.user_id)


@db.atomic
def put_back(*, actor: Actor, run_id: UUID) -> None:
    """Give a case back unworked, for the next to take."""
    hold = hold_for(actor=actor, run_id=run_id)
    Ledger.holding(hold)
    losing.give_up([hold])


def _digest(ending: Ending) -> str:
    fields = ending.model_dump(exclude_none=True, exclude={"id"})
    return hashlib.blake2b(jsontext.encode_sorted(fields), digest_size=16).hexdigest()


@db.atomic
def settle_runs(*, actor: Actor, endings: Sequence[tuple[UUID, Ending]]) -> list[JsonObject | Problem]:
    """For each run, in order: its case as the ending left it, or the refusal."""
    actor.require(Permission.WORK)
    runs = actor.allowed(Run, Permission.WORK).defer("receipt").in_bulk([run_id for run_id, _ in endings])
    results: dict[int, JsonObject | Problem] = {}
    settlements: dict[int, settling.Settlement] = {}
    for place, (run_id, ending) in enumerate(endings):
        try:
            if run_id not in runs:
                # One that the actor sees but may not work is forbidden, not missing.
                hold_for(actor=actor, run_id=run_id)
                raise NotFound(f'There is no run "{run_id}" that you may work.')
            settlements[place] = settling.Settlement(_hold(actor, runs[run_id]), ending, digest=_digest(ending))
        except Problem as refusal:
            results[place] = refusal
    outcomes = dict(zip(settlements, settling.settle(list(settlements.values())), strict=True))
    settled = {place: outcome for place, outcome in outcomes.items() if isinstance(outcome, CaseState)}
    results |= zip(settled, describe_cases(list(settled.values()), actor), strict=True)
    for place, outcome in outcomes.items():
        if isinstance(outcome, Problem):
            results[place] = (
                _answer_again(actor, settlements[place], outcome) if isinstance(outcome, RunOver) else outcome
            )
    return [results[place] for place in range(len(endings))]


def _answer_again(actor: Actor, settlement: settling.Settlement, refusal: RunOver) -> JsonObject | Problem:
    """The first answer if this very settle was made before, though the case may have moved on since."""
    run = Run.objects.get(id=settlement.hold.run_id)
    if run.receipt is None:
        return refusal
    if run.receipt["digest"] != settlement.digest:
        detail = f"This run was already settled in another way ({run.status}). A run has exactly one ending."
        return Conflict(detail, code="already_settled")
    then = msgspec.json.decode(jsontext.encode(run.receipt["case"]), type=CaseState)
    [case] = describe_cases([then], actor)
    later = Event.objects.filter(case_id=then.id, seq__gt=then.version, type=EventType.UPDATED)
    for event in later.order_by("-seq"):
        case["data"] = undo(case["data"], event.detail["changes"])
    return case
