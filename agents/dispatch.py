"""A dispatch pass: claim batches for rules and model agents, taking workspaces in turn."""

import logging
import time
from uuid import UUID

from agents.engine import claiming, settling
from agents.engine.ledger import RunOver
from agents.rules.deciding import decide
from agents.specs import Kind
from core import db
from core.errors import Problem
from core.live import hints
from queues.vocabulary import Cause

logger = logging.getLogger(__name__)

PASS_SECONDS = 0.25
BATCH = 100
OUTAGE_SECONDS = 8

# When this process last served each workspace and agent.
_served_at: dict[UUID, float] = {}


def _turn(workspace_or_agent_id: UUID) -> float:
    return _served_at.get(workspace_or_agent_id, 0.0)


def dispatch_pass() -> int:
    """Returns how many runs it started."""
    deadline = time.monotonic() + PASS_SECONDS
    started = 0
    while True:
        # One agent per workspace and round: many queues earn no more turns, and a newcomer joins the next round.
        next_up = dict(sorted(claiming.ready_agents(), key=lambda ready: -_turn(ready[1])))
        started_before = started
        for workspace_id in sorted(next_up, key=_turn):
            _served_at[workspace_id] = _served_at[next_up[workspace_id]] = time.monotonic()
            started += _serve(next_up[workspace_id])
            if time.monotonic() > deadline:
                hints.send(hints.Audience.DISPATCHER)
                return started
        if started == started_before:
            return started


def _serve(agent_id: UUID) -> int:
    try:
        # The claim commits before any rule is evaluated, or a case that crashes us would block its agent for ever.
        batch = claiming.claim(agent_id=agent_id, kinds=(Kind.RULES, Kind.MODEL), limit=BATCH)
        if batch is not None and batch.setup.spec.kind == Kind.RULES:
            _settle([decide(batch, claimed) for claimed in batch.cases])
    except db.OUTAGE_ERRORS:
        raise
    except Exception:
        logger.exception("Could not serve agent %s", agent_id)
        return 0
    return len(batch.cases) if batch else 0


def _settle(settlements: list[settling.Settlement]) -> None:
    results = db.outlasting(OUTAGE_SECONDS, lambda: settling.settle(settlements))
    failures = [
        settling.Settlement.failure(each.hold, Cause.RULE_ERROR, f"Rule {each.rule} was refused. {result.detail}")
        for each, result in zip(settlements, results, strict=True)
        if isinstance(result, Problem) and not isinstance(result, RunOver)
    ]
    if failures:
        db.outlasting(OUTAGE_SECONDS, lambda: settling.settle(failures))
