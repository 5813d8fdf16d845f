"""Choosing a bulk action on a queue's page, then confirming and following it on a page of its own."""

from functools import cached_property

from django import forms
from django.http import QueryDict

from casework.console.corrections import typed_field
from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.console.pages.queue_listing import Listing
from casework.console.wording import in_words
from casework.oversight.bulk import draft_bulk, start_bulk, started_in, stop_bulk
from casework.oversight.bulk_orders import LEFT_OUT, TAKES, Order
from casework.oversight.filters import Filter
from casework.oversight.models import BulkAction
from core.errors import Problem
from core.jsontext import JsonObject
from core.text import listed
from core.validation import parse
from queues import topics
from queues.finding import matching
from queues.models import CaseContent, Queue
from workspaces.actor import Actor
from workspaces.roles import Permission

UNDER_WAY_SHOWN = 5
VERBS = {
    "retry": "Retry",
    "cancel": "Cancel",
    "complete": "Complete",
    "fail": "Fail",
    "run_now": "Run now",
    "set_priority": "Set priority",
    "label": "Label",
    "edit": "Correct data",
    "send": "Send to an agent",
    "delete": "Delete",
}


class BulkForm(ActionForm):
    """It holds the fields of every action, and the page shows those of the chosen one."""

    permission = Permission.OPERATE

    verb = forms.ChoiceField(label="Action", choices=list(VERBS.items()))
    reason = Text(widget=forms.Textarea({"rows": 2}), help_text="It goes on each case’s timeline.")
    priority = forms.ChoiceField(choices=[(name, name.title()) for name in ("high", "normal", "low")], required=False)
    add_labels = Text(help_text="Separate them with commas.")
    remove_labels = Text()
    agent = Text()
    field = Text(label="Field to correct", widget=forms.TextInput({"list": "field-names", "autocomplete": "off"}))
    value = Text(label="New value")
    # Set while the page says "3 selected", so that a selection that is lost is never taken for all that match.
    selecting = forms.BooleanField(required=False, widget=forms.HiddenInput)

    @property
    def selected(self) -> list[str]:
        return list(dict.fromkeys(self.data.getlist("case"))) if isinstance(self.data, QueryDict) else []

    def _sample(self, queue: Queue, wanted: Filter) -> JsonObject:
        """The data of one of the cases that the action is about."""
        cases = matching(Actor.platform(queue.workspace), queue, wanted)
        if self.selected:
            cases = cases.filter(id__in=parse(Order, {"action": "cancel", "cases": self.selected}).cases or ())
        first = cases.order_by("-id")[:1]
        return CaseContent.objects.filter(case__in=first).values_list("data", flat=True).first() or {}

    def order(self, queue: Queue, wanted: Filter) -> Order:
        typed, verb = self.filled(), self.cleaned_data["verb"]
        given: JsonObject = typed | {name: listed(typed.get(name, "")) for name in ("add_labels", "remove_labels")}
        if not (selected := self.selected) and self.cleaned_data["selecting"]:
            raise Problem("The cases that you selected have left this list. Close this, and select again.")
        if "data" in TAKES.get(verb, ()):
            field, value = self.cleaned_data["field"], self.cleaned_data["value"]
            given["data"] = typed_field(queue, field, value, self._sample(queue, wanted) if field else {})
        taken = {name: given[name] for name in ("reason", *TAKES.get(verb, ())) if name in given}
        return parse(Order, {"action": verb} | taken | ({"cases": selected} if selected else {"filter": wanted.flat()}))


def under_way(page: Page, queue: Queue) -> list[JsonObject]:
    running = started_in(page.actor, queue).filter(status=BulkAction.Status.RUNNING)[:UNDER_WAY_SHOWN]
    return [
        {"bulk": each, "verb": VERBS[each.order["action"]], "handled": each.changed + each.skipped} for each in running
    ]


class ConfirmForm(ActionForm):
    permission = Permission.OPERATE


class IncludeForm(ConfirmForm):
    also = forms.ChoiceField(choices=[(name, name) for name in ("completed", "acted")])


class BulkPage(Page):
    template = "console/bulk/page.html"
    form_classes = {"start": ConfirmForm, "stop": ConfirmForm, "include": IncludeForm}

    def load(self) -> None:
        self.bulk = self.actor.find(BulkAction, id=self.kwargs["id"])
        self.subjects = [self.bulk.queue]
        self.verb = VERBS[self.bulk.order["action"]]
        self.handled = self.bulk.changed + self.bulk.skipped
        self.is_mine = self.bulk.author == self.actor.membership

    def topics(self) -> list[str]:
        return [topics.queue(self.bulk.queue_id)]

    def regions(self) -> dict[str, Region]:
        return {"progress": Block("console/bulk/progress.html", (self.bulk.status, self.handled))}

    @cached_property
    def left_out(self) -> list[JsonObject]:
        optional = ("completed", "acted") if self.bulk.order["action"] == "retry" else ()
        return [
            {"name": name, "cases": cases, "why": LEFT_OUT[name], "optional": name in optional}
            for name, cases in self.bulk.left_out.items()
        ]

    @property
    def details(self) -> JsonObject:
        order = self.bulk.order
        return {in_words(name): value for name, value in order.items() if name not in ("action", "cases", "filter")}

    @property
    def conditions(self) -> list[str]:
        """The filter, as the queue's page words it."""
        listing = parse(Listing, self.bulk.order.get("filter", {}))
        own = [f"{in_words(name)}: {text}" for name, text in listing.flat().items() if name in ("status", "search")]
        return own + [words for words, _ in listing.chips()]

    def on_start(self, form: ConfirmForm) -> str:
        start_bulk(actor=self.actor, action=self.bulk)
        return self.request.path

    def on_stop(self, form: ConfirmForm) -> str:
        stop_bulk(actor=self.actor, action=self.bulk)
        return self.request.path

    def on_include(self, form: IncludeForm) -> str:
        order = parse(Order, self.bulk.order | {f"include_{form.cleaned_data['also']}": True})
        return self.url("bulk", draft_bulk(actor=self.actor, queue=self.bulk.queue, order=order).id)
