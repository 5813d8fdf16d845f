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
# How long a list of ready agents is used, and so the longest that a newcomer goes unseen.
LOOK_SECONDS = 0.025
BATCH = 100
SMALLEST_SHARE = 25

# When this process last served each workspace and agent.
_served_at: dict[UUID, float] = {}


def _turn(workspace_or_agent_id: UUID) -> float:
    return _served_at.get(workspace_or_agent_id, 0.0)


def dispatch_pass() -> int:
    """Returns how many runs it started."""
    deadline = time.monotonic() + PASS_SECONDS
    started = 0
    while ready := claiming.ready_agents():
        started_before, next_look = started, time.monotonic() + LOOK_SECONDS
        # A lone agent's slots are halved, so that a second pass can work its cases on another core.
        limits = {id: min(BATCH, slots if len(ready) > 1 else max(slots // 2, SMALLEST_SHARE)) for _, id, slots in ready}
        while limits and time.monotonic() < next_look:
            # One agent per workspace and round, so that many queues earn no more turns.
            by_turn = sorted((each for each in ready if each[1] in limits), key=lambda each: -_turn(each[1]))
            next_up = {workspace_id: agent_id for workspace_id, agent_id, _ in by_turn}
            for workspace_id in sorted(next_up, key=_turn):
                agent_id = next_up[workspace_id]
                _served_at[workspace_id] = _served_at[agent_id] = time.monotonic()
                if (served := _serve(agent_id, limits[agent_id])) < limits[agent_id]:
                    del limits[agent_id]
                elif not started:
                    hints.send(hints.Audience.DISPATCHER)
                started += served
                if time.monotonic() > deadline:
                    hints.send(hints.Audience.DISPATCHER)
                    return started
        if started == started_before:
            break
    return started


def _serve(agent_id: UUID, limit: int) -> int:
    try:
        # The claim commits before any rule is evaluated, or a case that crashes us would block its agent for ever.
        batch = claiming.claim(agent_id=agent_id, kinds=DISPATCHED, limit=limit)
        if batch is not None and batch.contents:
            settle_rules([decide(batch, claimed) for claimed in batch.cases])
    except Exception as error:
        if db.is_outage(error):
            raise
        logger.exception("Could not serve agent %s", agent_id)
        return 0
    return len(batch.cases) + len(batch.resumed) if batch else 0
