from collections.abc import Mapping
from functools import cached_property
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from agents.engine.pausing import pause_queue, resume_queue
from agents.models import Agent
from casework.console.case_rows import case_rows, columns_of
from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Region, Rows
from casework.console.page import Page
from casework.console.pages.adding import AddCaseForm
from casework.console.pages.bulk import BulkForm, under_way
from casework.console.pages.imports import ImportForm
from casework.console.pages.queue_listing import BUILT_IN_VIEWS, Listing, tidied, view_parameters
from casework.console.pages.triggers import trigger_rows
from casework.oversight.bulk import draft_bulk
from casework.oversight.views import NewView, delete_view, save_view
from core import limits
from core.errors import Conflict
from core.jsontext import JsonObject
from core.validation import parse
from queues import topics
from queues.counts import counts
from queues.finding import find_cases, looking_back
from queues.models import Case, CaseContent, Queue
from queues.schemas import fields_of
from queues.vocabulary import Cause
from workspaces.roles import Permission

FIELDS_OFFERED = 50
CASES_READ = 10_000


class OperateForm(ActionForm):
    permission = Permission.OPERATE


class PauseForm(OperateForm):
    reason = Text(help_text="Optional. Everyone who opens the queue sees it.", max_length=limits.NOTE_CHARS)


class ViewForm(OperateForm):
    name = Text(
        required=True, widget=forms.TextInput({"autofocus": True}), help_text="Everyone who sees the queue gets it."
    )


def consumer_of(page: Page, queue: Queue) -> Agent | None:
    trigger = queue.assignments.filter(trigger=True).first()
    return page.agents_by_id[trigger.agent_id] if trigger else None


class QueuePage(Page):
    template = "console/queue/page.html"
    form_classes = {
        "add": AddCaseForm,
        "import": ImportForm,
        "bulk": BulkForm,
        "save_view": ViewForm,
        "delete_view": ViewForm,
        "pause": PauseForm,
        "resume": OperateForm,
    }
    size = 50
    priorities = [(name, name.title()) for name in ("high", "normal", "low")]
    causes = list(Cause)

    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"])
        self.subjects = [self.queue]
        self.listing = self.query(Listing)
        self.columns = columns_of(self.queue, self.listing.columns)

    def get(self, request: HttpRequest) -> HttpResponse:
        if (query := tidied(request.GET.dict())) != request.GET.dict():
            return redirect(self._with(query))
        return self.render()

    def _with(self, query: Mapping[str, str]) -> str:
        return f"{self.request.path}?{urlencode(query)}".removesuffix("?")

    def topics(self) -> list[str]:
        return [topics.queue(self.queue.id)]

    def regions(self) -> dict[str, Region]:
        return {
            "consumer": Block("console/queue/consumer.html"),
            "bulk": Block("console/bulk/under_way.html"),
            "views": Block("console/queue/views.html"),
            "tabs": Block("console/queue/tabs.html"),
            "cases": Rows("console/queue/row.html", *self._rows),
            "pager": Block("console/queue/pager.html"),
        }

    @cached_property
    def parameters(self) -> QueryDict:
        """What links within the list carry along."""
        parameters = QueryDict(mutable=True)
        parameters.update(self.listing.parameters())
        return parameters

    @cached_property
    def views(self) -> list[JsonObject]:
        saved = list(self.queue.views.order_by("name"))
        views: list[JsonObject] = [{"name": name, "query": query} for name, query in BUILT_IN_VIEWS.items()]
        views += [
            {"name": each.name, "query": view_parameters(each.filter, each.columns), "saved": each} for each in saved
        ]
        return [
            view | {"url": self._with(view["query"]), "current": view["query"] == self.listing.parameters()}
            for view in views
        ]

    @property
    def view(self) -> JsonObject | None:
        """The one that is being shown, if any."""
        return next((view for view in reversed(self.views) if view["current"]), None)

    @cached_property
    def field_names(self) -> list[str]:
        """To choose from: the schema's, or else the newest case's."""
        newest = CaseContent.objects.filter(case__in=self._found[:1]).values_list("data", flat=True)
        return ([field.name for field in fields_of(self.queue.schema)] or list(newest.first() or ()))[:FIELDS_OFFERED]

    @property
    def add_form(self) -> AddCaseForm | None:
        form = self.forms.get("add")
        return form.fitted_to(self.queue) if isinstance(form, AddCaseForm) else None

    @cached_property
    def triggers(self) -> list[JsonObject]:
        return trigger_rows(self, queue_id=self.queue.id)

    @property
    def bulk_actions(self) -> list[JsonObject]:
        return under_way(self, self.queue)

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
            return held[-1] if self._find(1, held[-1]) else self.looked_back_to
        return self._found[self.size - 1].id if len(self._found) > self.size else self.looked_back_to

    @cached_property
    def looked_back_to(self) -> UUID | None:
        """Set where a filter takes reading every case, and the queue has more than one page may read."""
        slow = self.listing.reads_every_case(self.queue)
        return looking_back(self.queue, self.listing, CASES_READ, self.listing.before) if slow else None

    @property
    def stopped_short(self) -> Case | None:
        return Case.objects.filter(id=self.older).first() if self.older and self.older == self.looked_back_to else None

    def _find(self, limit: int, before: UUID | None) -> list[Case]:
        return find_cases(self.actor, self.queue, self.listing, limit=limit, before=before, back_to=self.looked_back_to)

    @cached_property
    def _found(self) -> list[Case]:
        return self._find(self.size + 1, self.listing.before)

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
        elif not self.actor.visible(Case).filter(id=added.id).exists():
            raise Conflict("Nothing was added: a case that has since been deleted used this key.", code="key_taken")
        else:
            differs = " Your data differs from it, and is noted on its timeline." if added.data_differs else ""
            files = " It has your files now." if form.files else ""
            messages.warning(self.request, f"Nothing was added: this case already has that key.{differs}{files}")
        return self.url("case", added.id)

    def on_import(self, form: ImportForm) -> str:
        return self.url("import", form.start(self.actor, self.queue).id)

    def on_bulk(self, form: BulkForm) -> str:
        order = form.order(self.queue, self.listing)
        return self.url("bulk", draft_bulk(actor=self.actor, queue=self.queue, order=order).id)

    def on_save_view(self, form: ViewForm) -> str:
        new = parse(NewView, form.cleaned_data | {"filter": self.listing.flat(), "columns": self.listing.columns})
        save_view(actor=self.actor, queue=self.queue, new=new)
        return self._with(self.listing.parameters())

    def on_delete_view(self, form: ViewForm) -> str:
        for view in self.queue.views.filter(name=form.cleaned_data["name"]):
            delete_view(actor=self.actor, view=view)
        return self.request.path

    def on_pause(self, form: PauseForm) -> str:
        pause_queue(actor=self.actor, queue=self.queue, **form.filled())
        return self.request.get_full_path()

    def on_resume(self, form: OperateForm) -> str:
        resume_queue(actor=self.actor, queue=self.queue)
        return self.request.get_full_path()
