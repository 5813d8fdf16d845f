from functools import cached_property

from django import forms
from django.contrib import messages

from agents.budgets import MonthlyBudget, describe_budget, month_usage, set_monthly_budget, this_month
from agents.models import Usage
from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from core.jsontext import JsonObject
from core.validation import parse
from queues import topics
from workspaces.roles import Permission


class BudgetForm(ActionForm):
    permission = Permission.ADMINISTER

    tokens = forms.IntegerField(label="Tokens a month", required=False, help_text="Blank for no cap.")
    cost = Text(label="US dollars a month", help_text="Blank for no cap. Every model in use needs a known price.")


class BudgetPage(Page):
    template = "console/budget/page.html"
    form_classes = {"caps": BudgetForm}

    def load(self) -> None:
        self.caps = describe_budget(self.workspace)
        if form := self.forms.get("caps"):
            form.initial = self.caps

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {"usage": Block("console/budget/usage.html")}

    @cached_property
    def total(self) -> JsonObject:
        return month_usage(self.workspace.id)

    @cached_property
    def by_agent(self) -> list[Usage]:
        usage = self.actor.visible(Usage).filter(month=this_month())
        return list(usage.select_related("agent").order_by("-cost", "-tokens"))

    def on_caps(self, form: BudgetForm) -> str:
        set_monthly_budget(actor=self.actor, budget=parse(MonthlyBudget, form.filled()))
        messages.success(self.request, "The caps are saved.")
        return self.url("budget")
