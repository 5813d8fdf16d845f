from collections.abc import Collection
from datetime import datetime
from uuid import UUID

import msgspec

from agents.engine import statements
from agents.engine.ledger import Ledger, announce
from agents.engine.state import Content, Hold, id_array, read_contents
from agents.setups import Setup, setup_of
from agents.specs import Kind
from core import db
from core.ids import new_id
from core.live import hints


class Claimed(msgspec.Struct):
    run_id: UUID
    case_id: UUID
    queue_id: UUID
    priority: int
    postpones: int
    handovers: int
    sender_id: UUID | None


class Batch(msgspec.Struct):
    setup: Setup
    now: datetime
    cases: list[Claimed]
    contents: dict[UUID, Content]

    def hold(self, claimed: Claimed) -> Hold:
        return Hold(claimed.run_id, 1, claimed.case_id, self.setup)


@db.atomic
def claim(*, agent_id: UUID, kinds: Collection[Kind], limit: int) -> Batch | None:
    """Start runs on the agent's next cases, up to `limit` and its free slots, if it is of one of `kinds` by now."""
    ledger = Ledger()
    [(revision_id,)] = statements.lock_agent(agent_id=agent_id)
    if revision_id is None or (setup := setup_of(revision_id)).spec.kind not in kinds:
        return None
    kind = setup.spec.kind
    rows = statements.claim(
        agent_id=agent_id,
        revision_id=revision_id,
        concurrency=setup.concurrency,
        run_ids=id_array(new_id() for _ in range(min(limit, setup.concurrency))),
        isolate_lost=kind == Kind.RULES,
        now=ledger.now,
        position=ledger.position,
        lease=setup.lease,
        # A model run's lease starts when a runner takes it.
        lease_expires_at=None if kind == Kind.MODEL else ledger.now + setup.lease,
        detail=f'{{"revision":{setup.number}}}',
    )
    if not rows:
        return None
    cases = [Claimed(*row) for row in rows]
    case_ids = [case.case_id for case in cases]
    announce(case_ids, {(setup.workspace_id, case.queue_id) for case in cases})
    if kind == Kind.MODEL:
        hints.send(hints.Audience.RUNNER)
    return Batch(setup, ledger.now, cases, {} if kind == Kind.MODEL else read_contents(case_ids))


@db.atomic
def ready_agents() -> list[tuple[UUID, UUID]]:
    """Workspace and agent, for each rules or model agent that a claim would give a case."""
    statements.begin()
    return statements.ready_agents()


@db.atomic
def take_for_runner(*, limit: int) -> list[Hold]:
    """Start the leases of model runs that no runner has yet."""
    rows = statements.take_for_runner(now=Ledger().now, limit=limit)
    return [Hold(run_id, attempt, case_id, setup_of(revision_id)) for run_id, attempt, case_id, revision_id in rows]


@db.atomic
def renew(holds: Collection[Hold]) -> dict[UUID, datetime]:
    """When each lease now ends, by run. A run that no longer holds its case is left out."""
    ids, attempts = id_array(hold.run_id for hold in holds), [hold.attempt for hold in holds]
    return dict(statements.renew(now=Ledger().now, ids=ids, attempts=attempts))
