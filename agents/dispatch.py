"""A dispatch pass: claim batches for rules and model agents, taking workspaces in turn."""

import logging
import time
from uuid import UUID

from agents.engine import claiming, losing
from agents.engine.settling import Settlement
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
DECIDING_SECONDS = 1.0
CASES_ADDED_PER_BATCH = 2_000
OUTAGE_SECONDS = 8

# When this process last served each workspace and agent.
_served_at: dict[UUID, float] = {}
# The largest batch that a slow agent is given.
_pace: dict[UUID, int] = {}


def _turn(workspace_or_agent_id: UUID) -> float:
    return _served_at.get(workspace_or_agent_id, 0.0)


def dispatch_pass() -> int:
    """Returns how many runs it started."""
    this_pass = _Pass()
    try:
        this_pass.run()
    finally:
        this_pass.settle()
    return this_pass.started


@db.atomic
def _settle_and_claim(decided: list[Settlement], agent_id: UUID, limit: int) -> claiming.Batch | None:
    """One commit a batch. It comes before any rule is evaluated, or a case that crashes us would block its agent."""
    settle_rules(decided)
    return claiming.claim(agent_id=agent_id, kinds=DISPATCHED, limit=limit)


def _decide_in_time(batch: claiming.Batch) -> list[Settlement]:
    """Slow rules, or ones that add many cases, give the rest of their batch back and get smaller ones from then on."""
    decided: list[Settlement] = []
    deadline, added = time.monotonic() + DECIDING_SECONDS, 0
    for claimed in batch.cases:
        if decided and (added > CASES_ADDED_PER_BATCH or time.monotonic() > deadline):
            losing.give_up(batch.holds()[len(batch.resumed) + len(decided) :])
            _pace[batch.setup.agent_id] = len(decided)
            return decided
        decided.append(decide(batch, claimed))
        added += len(decided[-1].ending.add or ())
    if (
        batch.setup.agent_id in _pace
        and added * 2 < CASES_ADDED_PER_BATCH
        and time.monotonic() < deadline - DECIDING_SECONDS / 2
    ):
        _pace[batch.setup.agent_id] = min(BATCH, _pace[batch.setup.agent_id] * 2)
    return decided


class _Pass:
    def __init__(self) -> None:
        self.deadline = time.monotonic() + PASS_SECONDS
        self.started = 0
        # Each agent's workspace and concurrency. An agent stays until it gives less than a full batch.
        self.ready: dict[UUID, tuple[UUID, int]] = {}
        # Endings that go with the next claim.
        self.decided: list[Settlement] = []

    def run(self) -> None:
        while True:
            if not self.ready:
                self.settle()
            self.ready |= claiming.ready_agents()
            started_before, next_look = self.started, time.monotonic() + LOOK_SECONDS
            while self.ready and time.monotonic() < next_look:
                # One agent per workspace and round, so that many queues earn no more turns.
                next_up = {
                    self.ready[agent_id][0]: agent_id for agent_id in sorted(self.ready, key=_turn, reverse=True)
                }
                for workspace_id in sorted(next_up, key=_turn):
                    _served_at[workspace_id] = _served_at[next_up[workspace_id]] = time.monotonic()
                    self.serve(next_up[workspace_id])
                    if time.monotonic() > self.deadline:
                        self.settle()
                        hints.send(hints.Audience.DISPATCHER)
                        return
            if self.started == started_before:
                return

    def serve(self, agent_id: UUID) -> None:
        slots = self.ready[agent_id][1]
        # A lone agent's slots are halved, so that a second pass can work its cases on another core.
        limit = min(BATCH, slots if len(self.ready) > 1 else max(slots // 2, min(slots, SMALLEST_SHARE)))
        limit = min(limit, _pace.get(agent_id, BATCH))
        served = 0
        try:
            batch = _settle_and_claim(self.decided, agent_id, limit)
            self.decided = []
            if batch is not None:
                served = len(batch.cases) + len(batch.resumed)
                self.decided = _decide_in_time(batch) if batch.contents else []
        except Exception as error:
            if db.is_outage(error):
                raise
            logger.exception("Could not serve agent %s", agent_id)
            served = 0
            self.settle()
        if served < limit:
            del self.ready[agent_id]
        elif not self.started:
            hints.send(hints.Audience.DISPATCHER)
        self.started += served

    def settle(self) -> None:
        decided, self.decided = self.decided, []
        if decided:
            db.outlasting(OUTAGE_SECONDS, lambda: settle_rules(decided))
