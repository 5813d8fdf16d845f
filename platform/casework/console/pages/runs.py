from functools import cached_property
from urllib.parse import urlencode

from django.http import QueryDict

from agents.models import Run, RunStatus
from casework.console.live.regions import Block, Region, Rows
from casework.console.page import Page
from casework.oversight.runs import RunFilter, find_runs, summarise_run
from core.jsontext import JsonObject
from core.validation import Id
from queues import topics
from queues.models import CaseContent


class RunListing(RunFilter):
    before: Id | None = None


class RunsPage(Page):
    template = "console/runs/page.html"
    statuses = list(RunStatus)
    size = 50

    def load(self) -> None:
        self.listing = self.query(RunListing)
        found = find_runs(self.actor, self.listing, limit=self.size + 1, before=self.listing.before)
        self.listed = found[: self.size]
        self.older = self.listed[-1].id if len(found) > self.size else None

    @cached_property
    def parameters(self) -> QueryDict:
        return QueryDict(urlencode(self.listing.model_dump(mode="json", exclude_none=True)))

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        rows, listed = self._rows, len(self.listed)
        return {
            "runs": Rows("console/runs/row.html", rows[:listed], rows[listed:]),
            "pager": Block("console/queue/pager.html"),
        }

    @cached_property
    def _rows(self) -> list[JsonObject]:
        left = set(self.held.get("runs", ())) - {run.id for run in self.listed}
        runs = [*self.listed, *self.actor.visible(Run).filter(id__in=left).defer("receipt")]
        titles = dict(
            CaseContent.objects.filter(case_id__in=[run.case_id for run in runs]).values_list("case_id", "title")
        )
        return [
            summarise_run(run)
            | {
                "title": titles.get(run.case_id, ""),
                "seconds": run.ended_at and (run.ended_at - run.started_at).total_seconds(),
            }
            for run in runs
        ]
