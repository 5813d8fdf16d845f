"""Any part of a value that is too large to show where it stands."""

from typing import Annotated, Any

from pydantic import Field

from agents.describing import as_seen_by, may_read_transcript
from agents.models import Run, Step
from casework.console.page import Page
from casework.console.values import ROOMS, Drawing, value_at
from core import limits
from core.errors import NotFound
from core.validation import Input
from queues.models import Case, CaseContent, Event


class Part(Input):
    start: Annotated[int, Field(strict=False, ge=0, le=limits.JSON_BODY_BYTES)] = 0


class ValuePage(Page):
    template = "console/value.html"

    def show(self, root: Any, heading: str, back: str, back_url: str) -> None:
        self.path = self.request.GET.getlist("at")
        self.start = self.query(Part).start
        self.heading, self.back, self.back_url = heading, back, back_url
        value = value_at(root, self.path)
        drawing = Drawing(ROOMS["all" if isinstance(value, str) else "page"], self.request.path)
        self.html = drawing.draw(value, tuple(self.path), start=self.start)


class CaseDataPage(ValuePage):
    def load(self) -> None:
        case = self.actor.find(Case, id=self.kwargs["id"])
        self.show(self.actor.find(CaseContent, case_id=case.id).data, "Data", "Case", self.url("case", case.id))


class EventDetailPage(ValuePage):
    def load(self) -> None:
        case = self.actor.find(Case, id=self.kwargs["id"])
        event = self.actor.find(Event, case_id=case.id, seq=self.kwargs["seq"])
        [event] = as_seen_by(self.actor, [event])
        self.show(event.detail, f"Event {event.seq}", "Case", self.url("case", case.id))


class StepDetailPage(ValuePage):
    def load(self) -> None:
        run = self.actor.find(Run, id=self.kwargs["id"])
        if not may_read_transcript(self.actor, run):
            raise NotFound("There is no such step.")
        step = self.actor.find(Step, run_id=run.id, number=self.kwargs["number"])
        self.show(step.content, f"Step {step.number}", "Run", self.url("run", run.id))
