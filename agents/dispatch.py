"""A dispatch pass: claim batches for rules and model agents, taking workspaces in turn."""

import logging
import time
from uuid import UUID

from agents.engine import claiming
from agents.rules.deciding import decide, settle_rules
from agents.specs import DISPATCHED
from core import db
from core.live import hints

logger = logging.getLogger(__name__)

PASS_SECONDS = 0.25
BATCH = 100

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
        batch = claiming.claim(agent_id=agent_id, kinds=DISPATCHED, limit=BATCH)
        if batch is not None and batch.contents:
            settle_rules([decide(batch, claimed) for claimed in batch.cases])
    except db.OUTAGE_ERRORS:
        raise
    except Exception:
        logger.exception("Could not serve agent %s", agent_id)
        return 0
    return len(batch.cases) + len(batch.resumed) if batch else 0
