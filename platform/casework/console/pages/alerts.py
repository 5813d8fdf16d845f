from functools import cached_property

from django import forms
from django.contrib import messages

from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.oversight.alert_settings import AlertChoices, choose_alerts, describe_choices
from casework.oversight.models import Alert, AlertKind
from core.validation import parse
from queues import topics
from queues.models import Queue
from workspaces.roles import Permission

PAST_SHOWN = 50
NOT_OF_A_QUEUE = (AlertKind.NO_LIVE_WORKER, AlertKind.CONNECTION_BROKEN, AlertKind.BUDGET_NEARLY_SPENT)


class ChoicesForm(ActionForm):
    permission = Permission.ADMINISTER

    on = forms.MultipleChoiceField(choices=AlertKind.choices, required=False, widget=forms.CheckboxSelectMultiple)
    max_wait = Text(label="Longest wait in line", help_text="Such as 30m or 2d. Left blank, it is 4h.")


class QueueChoicesForm(ChoicesForm):
    permission = Permission.BUILD

    max_wait = Text(label="Longest wait in line", help_text="Such as 30m or 2d. Left blank, it is the workspace’s.")


class AlertsPage(Page):
    template = "console/alerts/page.html"
    form_classes = {"choose": ChoicesForm}
    queue: Queue | None = None
    kinds = list(AlertKind)

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {"alerts": Block("console/alerts/list.html")}

    @cached_property
    def alerts(self) -> list[Alert]:
        alerts = self.actor.visible(Alert).filter(**({"queue": self.queue} if self.queue else {})).order_by("-id")
        return [*alerts.filter(cleared_at=None), *alerts.exclude(cleared_at=None)[:PAST_SHOWN]]

    @cached_property
    def choices_form(self) -> ActionForm | None:
        if form := self.forms.get("choose"):
            choices = describe_choices(self.actor, self.queue)
            form.initial = choices | {"on": [kind for kind in self.kinds if kind not in choices["off"]]}
            form.fields["on"].widget.choices = [(kind.value, kind.label) for kind in self.kinds]
        return form

    def on_choose(self, form: ChoicesForm) -> str:
        off = [kind for kind in self.kinds if kind not in form.cleaned_data["on"]]
        choices = parse(AlertChoices, {"off": off, "max_wait": form.cleaned_data["max_wait"].strip() or None})
        choose_alerts(actor=self.actor, queue=self.queue, choices=choices)
        messages.success(self.request, "The alerts are saved.")
        return self.request.path


class QueueAlertsPage(AlertsPage):
    form_classes = {"choose": QueueChoicesForm}
    kinds = [kind for kind in AlertKind if kind not in NOT_OF_A_QUEUE]

    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"])
        self.subjects = [self.queue]
