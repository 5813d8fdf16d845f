from functools import cached_property

from agents.describing import describe_run
from agents.models import Revision, Run, Step
from casework.console.case_rows import case_rows
from casework.console.live.regions import LOG_WINDOW, Block, Log, Region
from casework.console.page import Page
from casework.console.timeline import Stretch, timeline_entries
from core.jsontext import JsonObject
from queues import topics
from queues.models import Case, Event


class RunPage(Page):
    template = "console/run/page.html"

    def load(self) -> None:
        self.run = self.actor.find(Run, id=self.kwargs["id"])
        self.case = self.actor.find(Case, id=self.run.case_id)
        self.steps = self.actor.visible(Step).filter(run=self.run).count()
        self.stretch = self.query(Stretch)

    def topics(self) -> list[str]:
        return [topics.case(self.case.id)]

    def regions(self) -> dict[str, Region]:
        return {
            "facts": Block("console/run/facts.html", (self.run.status, self.case.version, self.steps)),
            "events": Block("console/run/events.html", self.case.version),
            "transcript": Log("console/run/step.html", self.steps, self._entries, self.stretch.until),
        }

    def _entries(self, after: int, last: int) -> list[JsonObject]:
        steps = enumerate(self.described["transcript"][after:last], after + 1)
        return [
            step | {"number": number, "url": self.url("step-detail", self.run.id, number)} for number, step in steps
        ]

    @cached_property
    def described(self) -> JsonObject:
        return describe_run(self.run)

    @cached_property
    def revision(self) -> Revision:
        return self.actor.visible(Revision).select_related("agent").defer("spec").get(id=self.run.revision_id)

    @cached_property
    def case_row(self) -> JsonObject:
        return case_rows(self, [self.case])[0]

    @cached_property
    def events(self) -> list[JsonObject]:
        events = self.actor.visible(Event).filter(case_id=self.case.id, run_id=self.run.id)
        return timeline_entries(self, events.order_by("-seq")[:LOG_WINDOW])[::-1]

    @property
    def took(self) -> str:
        if self.run.ended_at is None:
            return ""
        seconds = (self.run.ended_at - self.run.started_at).total_seconds()
        if seconds < 1:
            return f"{seconds * 1000:.0f} ms"
        return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
