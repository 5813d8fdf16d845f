from django import forms
from django.contrib import messages

from agents.engine.signaling import Signal, send_signal
from casework.console.background import Background
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from core import limits
from core.validation import parse
from queues.models import Case
from workspaces.roles import Permission

OUTCOMES = {"woke": "The signal brought the case back.", "closed": "The signal was noted, but the case is closed."}


class SignalForm(ActionForm):
    permission = Permission.SIGNAL

    name = Text(required=True, widget=forms.TextInput({"autocomplete": "off", "autofocus": True}))
    message = Text(
        max_length=limits.NOTE_CHARS,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. The next run reads it, as the signal’s field “message”.",
    )


class SignalPage(Page):
    template = "console/flow/signal.html"
    form_classes = {"signal": SignalForm}

    def load(self) -> None:
        self.case = self.actor.find(Case, id=self.kwargs["id"])
        self.actor.require(Permission.SIGNAL, self.case)
        self.subjects = [self.case]
        self.background = Background(self.actor, self.case.id)
        self.forms["signal"].initial = {"name": (self.case.wake_on_signals or [""])[0]}

    def on_signal(self, form: SignalForm) -> str:
        given = form.filled()
        signal = parse(Signal, {"name": given.pop("name").strip(), "data": given})
        sent = send_signal(actor=self.actor, case=self.case, signal=signal)
        messages.success(self.request, OUTCOMES.get(sent.outcome, "The signal is kept for the case’s next run."))
        return self.url("case", self.case.id)
