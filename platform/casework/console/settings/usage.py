from functools import cached_property

from django import forms
from django.contrib import messages

from agents.budgets import MonthlyBudget, describe_budget, set_monthly_budget
from casework.administering.usage import model_usage, quotas, work_done
from casework.console.forms import Text
from casework.console.live.regions import Block, Region
from casework.console.settings.base import AdminForm, SettingsPage
from core.jsontext import JsonObject
from core.validation import parse
from queues import topics


class BudgetForm(AdminForm):
    tokens = forms.IntegerField(label="Tokens a month", required=False, help_text="Blank for no cap.")
    cost = Text(label="US dollars a month", help_text="Blank for no cap. Every model in use needs a known price.")


class UsagePage(SettingsPage):
    template = "console/settings/usage.html"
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
        return model_usage(self.actor)

    @cached_property
    def work(self) -> JsonObject:
        return work_done(self.actor)

    @cached_property
    def quotas(self) -> JsonObject | None:
        return quotas(self.actor)

    def on_caps(self, form: BudgetForm) -> str:
        set_monthly_budget(actor=self.actor, budget=parse(MonthlyBudget, form.filled()))
        messages.success(self.request, "The caps are saved.")
        return self.url("usage")
