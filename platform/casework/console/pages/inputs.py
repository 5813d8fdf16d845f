"""The inputs of producer runs: one with its timeline, and all of an agent's."""

from functools import cached_property
from typing import Annotated

from django.contrib import messages
from pydantic import Field

from agents.engine.producing import dismiss_input
from agents.inputs import find_input, inputs
from agents.models import Agent
from agents.news import News
from casework.console.case_rows import case_rows
from casework.console.forms import ActionForm
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.console.pages.case import CasePage
from core.jsontext import JsonObject
from core.validation import Id, Input, Slug
from queues import topics
from queues.models import Queue
from queues.vocabulary import Status
from workspaces.roles import Permission


class DismissForm(ActionForm):
    permission = Permission.OPERATE


class InputPage(CasePage):
    template = "console/input/page.html"
    form_classes = CasePage.form_classes | {"dismiss": DismissForm}
    shows_inputs = True

    def load(self) -> None:
        find_input(self.actor, self.kwargs["id"])
        super().load()

    def regions(self) -> dict[str, Region]:
        own = {name: Block(f"console/input/{name}.html") for name in ("facts", "family")}
        return super().regions() | own

    @cached_property
    def queue(self) -> Queue:
        return Queue.with_inputs.get(id=self.case.queue_id)

    @cached_property
    def source(self) -> JsonObject:
        source: JsonObject = News([self.case.id]).inputs[self.case.id]["source"]
        return source

    def on_dismiss(self, form: DismissForm) -> str:
        dismiss_input(actor=self.actor, case=self.case)
        messages.success(self.request, "Dismissed. You can still run it again.")
        return self.url("inbox")


class Listing(Input):
    agent: Slug | None = None
    status: Annotated[Status, Field(strict=False)] | None = None
    before: Id | None = None


class InputsPage(Page):
    template = "console/input/list.html"
    size = 50

    def load(self) -> None:
        self.listing = self.query(Listing)
        self.agent = self.actor.find(Agent, slug=self.listing.agent) if self.listing.agent else None

    def topics(self) -> list[str]:
        return [topics.queue(self.agent.id) if self.agent else topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {"inputs": Block("console/input/rows.html")}

    @cached_property
    def rows(self) -> list[JsonObject]:
        found = inputs(self.actor, *filter(None, [self.listing.status])).order_by("-id")
        filters = {"queue_id": self.agent and self.agent.id, "id__lt": self.listing.before}
        return case_rows(self, list(found.filter(**{name: id for name, id in filters.items() if id})[: self.size]))
