"""A run's steps. A run that resumes goes through its code from the top, and recalls each step that is already here."""

import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from agents.engine import losing
from agents.engine.ledger import Ledger
from agents.engine.settling import Settlement
from agents.engine.state import Hold
from agents.models import Step
from core import db
from core.jsontext import JsonObject
from core.live import hints
from queues import topics
from workspaces.models import Workspace

Params = ParamSpec("Params")
Result = TypeVar("Result")

OUTAGE_SECONDS = 10


class Suspended(Exception):
    """The run now waits, on people or for a suspension to be lifted, and leaves the runner."""


class Cut(Exception):
    """The platform ends the run in place of its agent."""

    def __init__(self, settlement: Settlement) -> None:
        self.settlement = settlement


async def stored(work: Callable[Params, Result], *args: Params.args, **kwargs: Params.kwargs) -> Result:
    """Database work that is safe to repeat, through a short outage."""
    return await db.in_thread(db.outlasting, OUTAGE_SECONDS, lambda: work(*args, **kwargs))


class Journal:
    def __init__(self, hold: Hold) -> None:
        self.hold = hold
        self.steps = list(Step.objects.filter(run_id=hold.run_id).order_by("number"))
        self.next_number = 1
        self.began = time.monotonic() - (self.steps[-1].worked if self.steps else 0)

    @property
    def worked(self) -> float:
        return time.monotonic() - self.began

    def recall(self) -> Step | None:
        if self.next_number > len(self.steps):
            return None
        self.next_number += 1
        return self.steps[self.next_number - 2]

    async def write(self, kind: Step.Kind, act: Callable[[], JsonObject], **fields: Any) -> Step:
        """`act` gives the step's content. What it changes commits with the step, so it happens exactly once."""
        step = await stored(self._write, self.next_number, kind, act, fields)
        self.next_number += 1
        if await stored(self._stand_down):
            raise Suspended
        return step

    def _stand_down(self) -> bool:
        """A suspended workspace's run stops between two steps, where nothing is in doubt, and resumes from there."""
        if suspended := Workspace.objects.filter(id=self.hold.setup.workspace_id).exclude(suspended_at=None).exists():
            losing.give_up([self.hold])
        return suspended

    @db.atomic
    def _write(self, number: int, kind: Step.Kind, act: Callable[[], JsonObject], fields: dict[str, Any]) -> Step:
        hold = self.hold
        Ledger.holding(hold)
        hints.send(hints.Audience.WEB, [topics.case(hold.case_id)])
        # It is there already if we lost the connection just as it committed.
        return Step.objects.filter(run_id=hold.run_id, number=number).first() or Step.objects.create(
            workspace_id=hold.setup.workspace_id,
            run_id=hold.run_id,
            case_id=hold.case_id,
            number=number,
            attempt=hold.attempt,
            kind=kind,
            content=act(),
            worked=self.worked,
            **fields,
        )
