from django import forms
from django.contrib import messages

from agents.budgets import save_queue_within_budgets
from casework.console.forms import ActionForm, Text
from casework.console.page import Page
from core.errors import Invalid
from core.validation import parse
from queues.defining import REMOVABLE, QueueSettings, settings_of
from queues.models import Queue
from workspaces.roles import Permission


class QueueForm(ActionForm):
    permission = Permission.BUILD

    slug = Text(help_text="Its fixed name in addresses and process files, such as invoices.")
    name = Text()
    owner = Text(help_text="The email address of the member who gets its alerts and unaddressed requests.")
    due_in = Text(
        label="Cases are due in", help_text="Such as 4h, 3d, or 2wd for working days. A case’s own due time wins."
    )
    one_at_a_time_by = Text(
        label="One case at a time by", help_text="A field, such as customer. Cases with the same value take turns."
    )
    max_backlog = forms.IntegerField(
        required=False, label="Most pending cases", help_text="Beyond it, adds are refused."
    )
    max_postpones = forms.IntegerField(required=False, label="Most postpones of a case")
    max_handovers = forms.IntegerField(required=False, label="Most handovers of a case")
    max_tokens = forms.IntegerField(required=False, label="Most tokens for a case")
    max_cost = Text(label="Most US dollars for a case")


class QueueSettingsPage(Page):
    template = "console/queue/settings.html"
    form_classes = {"save": QueueForm}

    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"]) if "slug" in self.kwargs else None
        self.subjects = [self.queue] if self.queue else []
        self.actor.require(Permission.BUILD, *self.subjects)

    @property
    def form(self) -> ActionForm:
        self.forms["save"].initial = settings_of(self.queue) if self.queue else {}
        return self.forms["save"]

    def on_save(self, form: QueueForm) -> str:
        given = {name: None for name in REMOVABLE if name in form.fields} | form.filled()
        typed = given.pop("slug", None) or ""
        slug = self.queue.slug if self.queue else typed
        if not self.queue and Queue.objects.filter(workspace=self.workspace, slug=slug).exists():
            raise Invalid.field("slug", "This is taken. Choose another.")
        save_queue_within_budgets(actor=self.actor, slug=slug, settings=parse(QueueSettings, given))
        messages.success(self.request, "The queue is saved.")
        return self.url("queue", slug)
