from collections.abc import Collection
from datetime import datetime
from uuid import UUID

import msgspec
from django.db.models import Exists, OuterRef

from agents.engine import statements, throttling, turns
from agents.engine.ledger import Ledger, announce
from agents.engine.state import Content, Hold, id_array
from agents.models import Run, RunStatus
from agents.news import News
from agents.setups import Setup, setup_of
from agents.specs import Kind
from core import clock, db
from core.ids import new_id
from core.live import hints
from queues.models import Case, Queue
from queues.vocabulary import EventType, Status
from workspaces.actor import Actor
from workspaces.roles import Level


class Claimed(msgspec.Struct):
    run_id: UUID
    id: UUID
    queue_id: UUID
    priority: int
    postpones: int
    handovers: int
    sender_id: UUID | None


class Batch(msgspec.Struct):
    setup: Setup
    now: datetime
    resumed: list[Hold] = []
    cases: list[Claimed] = []
    # Only for rules that the dispatcher evaluates itself.
    contents: dict[UUID, Content] = {}
    news: News | None = None

    def hold(self, claimed: Claimed) -> Hold:
        return Hold(claimed.run_id, 1, claimed.id, self.setup)

    def holds(self) -> list[Hold]:
        return [*self.resumed, *map(self.hold, self.cases)]


def _lease_end(setup: Setup, now: datetime) -> datetime | None:
    """A journaled run's lease starts when a runner takes it."""
    if setup.journaled:
        hints.send(hints.Audience.RUNNER)
        return None
    return now + setup.lease


@db.atomic
def claim(*, agent_id: UUID, kinds: Collection[Kind], limit: int, by: Actor | None = None) -> Batch | None:
    """Give the agent's free slots, up to `limit`, first to runs that can resume and then to its next cases.

    None if the agent is paused, out of its hours, or by now of none of `kinds`. Claimers get only cases they may work.
    """
    ledger = Ledger()
    [(revision_id, paused_at, can_resume, takes_turns)] = statements.lock_agent(agent_id=agent_id)
    if revision_id is None or paused_at or (setup := setup_of(revision_id)).spec.kind not in kinds:
        return None
    allowed = None
    if throttling.is_throttled(setup):
        # Read again under the lock, so that the agent's starts are counted in the order of their times.
        ledger.now = clock.now()
        allowed, opens_at, out_of_hours = throttling.allowance(setup, ledger.now)
        if opens_at:
            throttling.rest(agent_id, ledger.now, opens_at)
        if out_of_hours:
            return None
    barred = by.barred(Queue, Level.WORK) if by else ()
    person = by if setup.spec.kind == Kind.PEOPLE else None
    batch = Batch(setup, ledger.now, _resume(ledger, setup, limit, barred) if can_resume else [])
    wanted = min(limit, setup.concurrency) - len(batch.resumed)
    if (wanted := wanted if allowed is None else min(wanted, allowed)) <= 0:
        return batch
    if takes_turns:
        turns.give_turns(setup, wanted, barred)
    evaluated_here = setup.spec.kind == Kind.RULES and not setup.journaled
    rows = statements.claim(
        agent_id=agent_id,
        workspace_id=setup.workspace_id,
        revision_id=revision_id,
        concurrency=setup.concurrency,
        run_ids=id_array(new_id() for _ in range(wanted)),
        barred=id_array(barred),
        evaluated_here=evaluated_here,
        now=ledger.now,
        position=ledger.position,
        lease=setup.lease,
        lease_expires_at=_lease_end(setup, ledger.now),
        detail=f'{{"revision":{setup.number}}}',
        actor=person and person.name,
        user_id=person and person.user_id,
    )
    if rows:
        batch.cases = [Claimed(*row[:7]) for row in rows]
        case_ids = [case.id for case in batch.cases]
        announce(case_ids, {(setup.workspace_id, case.queue_id) for case in batch.cases})
        batch.contents = {row[1]: Content(*row[7:]) for row in rows if evaluated_here}
        batch.news = News(case_ids)
    if allowed is not None:
        throttling.count_starts(setup, ledger.now, len(rows))
        if len(rows) == allowed and (opens_at := throttling.allowance(setup, ledger.now).opens_at):
            throttling.rest(agent_id, ledger.now, opens_at)
    return batch


def _resume(ledger: Ledger, live: Setup, limit: int, barred: Collection[UUID]) -> list[Hold]:
    """Each goes on under the revision that it began with, and a new attempt that fences its last holder out."""
    runs = Run.objects.filter(agent_id=live.agent_id)
    room = max(0, min(limit, live.concurrency - runs.filter(status=RunStatus.RUNNING).count()))
    open_to_claimer = ~Exists(Case.objects.filter(id=OuterRef("case_id"), queue_id__in=barred))
    ready = list(runs.filter(open_to_claimer, status=RunStatus.READY).order_by("id")[:room])
    ledger.lock(run.case_id for run in ready)
    holds = []
    for run in ready:
        case = ledger.cases[run.case_id]
        if case.run_id == run.id:
            case.attempt = run.attempt = run.attempt + 1
            holds.append(hold := Hold.of(run))
            run.status, run.lease_expires_at = RunStatus.RUNNING, _lease_end(hold.setup, ledger.now)
            run.save(update_fields=["status", "attempt", "lease_expires_at"])
            ledger.move(case, Status.IN_PROGRESS)
            ledger.record(case, EventType.RUN_RESUMED, None, hold)
    ledger.save()
    return holds


@db.atomic
def ready_agents() -> dict[UUID, tuple[UUID, int]]:
    """The workspace and concurrency of each rules or model agent that a claim would give a case."""
    statements.begin()
    return {agent_id: (workspace_id, slots) for workspace_id, agent_id, slots in statements.ready_agents()}


@db.atomic
def take_for_runner(*, limit: int) -> list[Hold]:
    """Start the leases of journaled runs that no runner has yet."""
    rows = statements.take_for_runner(now=Ledger().now, limit=limit)
    return [Hold(run_id, attempt, case_id, setup_of(revision_id)) for run_id, attempt, case_id, revision_id in rows]


@db.atomic
def renew(holds: Collection[Hold]) -> dict[UUID, datetime]:
    """When each lease now ends, by run. A run that no longer holds its case is left out."""
    ids, attempts = id_array(hold.run_id for hold in holds), [hold.attempt for hold in holds]
    return dict(statements.renew(now=Ledger().now, ids=ids, attempts=attempts))
