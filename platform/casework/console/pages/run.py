from functools import cached_property

from django.db.models import Count, Sum

from agents.describing import may_read_transcript
from agents.engine.intervening import stop_run
from agents.models import Call, Revision, Run, Step
from casework.console.case_rows import case_rows
from casework.console.forms import ActionForm
from casework.console.live.regions import LOG_WINDOW, Block, Log, Region
from casework.console.page import Page
from casework.console.pages.value import ValuePage
from casework.console.timeline import Stretch, timeline_entries
from core.jsontext import JsonObject
from queues import topics
from queues.models import Case, Event
from workspaces.roles import Permission

CALL_LOOKS: dict[str, str] = {
    Call.Status.WAITING: "needs_input",
    Call.Status.STARTED: "in_progress",
    Call.Status.SUCCEEDED: "completed",
    Call.Status.FAILED: "failed",
    Call.Status.UNKNOWN: "warning",
}


class StopForm(ActionForm):
    permission = Permission.OPERATE


class RunPage(Page):
    template = "console/run/page.html"
    form_classes = {"stop": StopForm}

    def load(self) -> None:
        self.run = self.actor.find(Run, id=self.kwargs["id"])
        self.case = self.actor.find(Case, id=self.run.case_id)
        self.subjects = [self.run]
        self.withheld = not may_read_transcript(self.actor, self.run)
        self.steps = 0 if self.withheld else self.actor.visible(Step).filter(run=self.run).count()
        self.stretch = self.query(Stretch)

    def topics(self) -> list[str]:
        return [topics.case(self.case.id)]

    def regions(self) -> dict[str, Region]:
        return {
            "facts": Block("console/run/facts.html", (self.run.status, self.case.version, self.steps)),
            "actions": Block("console/run/actions.html", self.run.status),
            "calls": Block("console/run/calls.html", (self.case.version, self._calls_by_status)),
            "events": Block("console/run/events.html", self.case.version),
            "transcript": Log("console/run/step.html", self.steps, self._entries, self.stretch.until),
        }

    def _entries(self, after: int, last: int) -> list[JsonObject]:
        steps = self.run.steps.filter(number__gt=after, number__lte=last).defer("memo").order_by("number")
        return [
            step.content
            | {"kind": step.kind, "at": step.created_at, "number": step.number}
            | {"url": self.url("step-detail", self.run.id, step.number)}
            for step in steps
        ]

    @cached_property
    def usage(self) -> JsonObject:
        return self.run.steps.aggregate(
            sent=Sum("input_tokens", default=0), received=Sum("output_tokens", default=0), dollars=Sum("cost")
        )

    @cached_property
    def _calls_by_status(self) -> dict[str, int]:
        """Starting a call records no event, so the case's version does not tell of it."""
        return dict(self.run.calls.values_list("status").annotate(Count("id")))

    @cached_property
    def calls(self) -> list[JsonObject]:
        return [
            {
                "call": call,
                "look": CALL_LOOKS.get(call.status, "canceled"),
                "url": self.url("call-detail", self.run.id, call.id),
            }
            for call in self.run.calls.defer("asked").order_by("-id")[:LOG_WINDOW]
        ][::-1]

    @property
    def earlier_calls(self) -> int:
        return max(0, sum(self._calls_by_status.values()) - LOG_WINDOW)

    @cached_property
    def revision(self) -> Revision:
        return self.actor.visible(Revision).select_related("agent").get(id=self.run.revision_id)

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

    def on_stop(self, form: StopForm) -> str:
        stop_run(actor=self.actor, run=self.run)
        return self.url("run", self.run.id)


class CallDetailPage(ValuePage):
    def load(self) -> None:
        call = self.actor.find(Call, run_id=self.kwargs["id"], id=self.kwargs["call"])
        self.show({"arguments": call.arguments, "result": call.result}, call.tool, "Run", self.url("run", call.run_id))
