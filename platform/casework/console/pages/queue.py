from functools import cached_property
from uuid import UUID

from django.contrib import messages
from django.http import QueryDict

from agents.models import Agent
from casework.console.case_rows import case_rows, columns_of
from casework.console.live.regions import Block, Region, Rows
from casework.console.page import Page
from casework.console.pages.adding import AddCaseForm
from casework.console.pages.imports import ImportForm
from core.jsontext import JsonObject
from core.validation import Id
from queues import topics
from queues.counts import counts
from queues.finding import CaseFilter, find_cases
from queues.models import Case, Queue


class Listing(CaseFilter):
    before: Id | None = None


def consumer_of(page: Page, queue: Queue) -> Agent | None:
    trigger = queue.assignments.filter(trigger=True).first()
    return page.agents_by_id[trigger.agent_id] if trigger else None


class QueuePage(Page):
    template = "console/queue/page.html"
    form_classes = {"add": AddCaseForm, "import": ImportForm}
    size = 50

    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"])
        self.subjects = [self.queue]
        self.listing = self.query(Listing)
        self.columns = columns_of(self.queue)

    def topics(self) -> list[str]:
        return [topics.queue(self.queue.id)]

    def regions(self) -> dict[str, Region]:
        return {
            "consumer": Block("console/queue/consumer.html"),
            "tabs": Block("console/queue/tabs.html"),
            "cases": Rows("components/case_row.html", *self._rows),
            "pager": Block("console/queue/pager.html"),
        }

    @cached_property
    def parameters(self) -> QueryDict:
        """What links within the list carry along."""
        parameters = QueryDict(mutable=True)
        parameters.update(self.listing.model_dump(mode="json", exclude_none=True))
        return parameters

    @property
    def add_form(self) -> AddCaseForm | None:
        form = self.forms.get("add")
        return form.fitted_to(self.queue) if isinstance(form, AddCaseForm) else None

    @cached_property
    def consumer(self) -> Agent | None:
        return consumer_of(self, self.queue)

    @cached_property
    def tabs(self) -> list[tuple[str | None, int]]:
        by_status = counts([self.queue.id])[self.queue.id]
        return [(None, sum(by_status.values())), *by_status.items()]

    @cached_property
    def older(self) -> UUID | None:
        """Where the next page starts: after the last row on screen, though the list may have moved on."""
        if held := self.held.get("cases"):
            return held[-1] if find_cases(self.actor, self.queue, self.listing, limit=1, before=held[-1]) else None
        return self._found[self.size - 1].id if len(self._found) > self.size else None

    @cached_property
    def _found(self) -> list[Case]:
        return find_cases(self.actor, self.queue, self.listing, limit=self.size + 1, before=self.listing.before)

    @cached_property
    def _rows(self) -> tuple[list[JsonObject], list[JsonObject]]:
        listed = self._found[: self.size]
        left = set(self.held.get("cases", ())) - {case.id for case in listed}
        held = self.actor.visible(Case).filter(queue=self.queue, id__in=left)
        rows = case_rows(self, [*listed, *held], self.columns)
        return [row for row in rows if row["id"] not in left], [row for row in rows if row["id"] in left]

    def on_add(self, form: AddCaseForm) -> str:
        added = form.add(self.actor, self.queue)
        if added.created:
            messages.success(self.request, "The case is added.")
        else:
            differs = " Your data differs from it, and is noted on its timeline." if added.data_differs else ""
            files = " It has your files now." if form.files else ""
            messages.warning(self.request, f"Nothing was added: this case already has that key.{differs}{files}")
        return self.url("case", added.id)

    def on_import(self, form: ImportForm) -> str:
        return self.url("import", form.start(self.actor, self.queue).id)
