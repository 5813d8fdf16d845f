from functools import cached_property

from django import forms

from agents.models import Agent
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from casework.console.pages.triggers import trigger_rows
from casework.triggers.starting import RunNow, is_producer, run_now
from core.jsontext import JsonObject
from core.validation import parse
from workspaces.roles import Permission


class RunNowForm(ActionForm):
    permission = Permission.OPERATE

    message = Text(
        label="Message (optional)",
        widget=forms.Textarea({"rows": 4}),
        help_text="The run is given it, such as “Only the invoices from March.”",
    )


class StartsRuns(Page):
    """The part of an agent's page that shows what starts it."""

    agent: Agent

    @cached_property
    def is_producer(self) -> bool:
        return is_producer(self.agent)

    @cached_property
    def triggers(self) -> list[JsonObject]:
        return trigger_rows(self, agent_id=self.agent.id)

    def on_run_now(self, form: RunNowForm) -> str:
        return self.url("input", run_now(actor=self.actor, agent=self.agent, order=parse(RunNow, form.filled())).id)
