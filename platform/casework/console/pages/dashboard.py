from functools import cached_property

from casework.console import charts
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.oversight.figures import PERIODS, PeriodChoice, figures
from core.jsontext import JsonObject
from queues.models import Queue
from queues.vocabulary import CLOSED


class DashboardPage(Page):
    """It follows no hints: its figures are summed once a second, and its socket polls."""

    template = "console/dashboard/page.html"
    periods = PERIODS

    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"]) if "slug" in self.kwargs else None
        self.choice = self.query(PeriodChoice)

    def regions(self) -> dict[str, Region]:
        return {name: Block(f"console/dashboard/{name}.html") for name in ("figures", "charts", "forecast")}

    @cached_property
    def figures(self) -> JsonObject:
        return figures(self.actor, [self.queue] if self.queue else self.queues, self.choice)

    @property
    def flow(self) -> JsonObject:
        return charts.bars(self.figures["series"], [["arrived"], [status.value for status in CLOSED]])

    @property
    def backlog(self) -> JsonObject:
        return charts.area(self.figures["series"], "backlog")
