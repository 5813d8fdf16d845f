from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

from django import forms
from django.contrib import messages
from django.db.models import QuerySet

from agents.inputs import failed_inputs, failed_inputs_for
from agents.models import Agent, Request
from agents.people import may_take
from agents.requests.audience import inbox
from casework.console.forms import ActionForm
from casework.console.live.regions import Block, Region, Rows
from casework.console.page import Page
from casework.console.pages.absence import AwayForm, BackForm
from casework.notices.reading import describe_notices, mark_read, notices_of
from core.jsontext import JsonObject
from core.text import clip
from core.validation import Id, Input
from queues import topics
from queues.models import CaseContent
from workspaces.members import describe_member, set_absence
from workspaces.models import Membership
from workspaces.roles import ANSWERING_ROLES, Permission

FAILED_RUNS_SHOWN = 10


class Listing(Input):
    tab: Literal["mine", "all", "notices"] = "mine"
    after: Id | None = None


class ReadForm(ActionForm):
    permission = Permission.ANSWER

    # The newest that was on the screen, so that a notice nobody saw stays unread.
    through = forms.UUIDField()


class InboxPage(Page):
    template = "console/inbox/page.html"
    form_classes = {"away": AwayForm, "back": BackForm, "read": ReadForm}
    counts_live = True
    size = 50

    def load(self) -> None:
        self.listing = self.query(Listing)

    def topics(self) -> list[str]:
        return [topics.requests(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        row = "notice" if self.listing.tab == "notices" else "request"
        return {
            "waiting": Block("console/inbox/count.html"),
            "failed": Block("console/inbox/failed.html"),
            "tabs": Block("console/inbox/tabs.html"),
            "rows": Rows(f"console/inbox/{row}.html", *self.rows),
            "pager": Block("console/inbox/pager.html"),
        }

    @property
    def _open(self) -> QuerySet[Request]:
        return self.actor.visible(Request).filter(status=Request.Status.OPEN)

    @cached_property
    def tabs(self) -> list[tuple[str, str, int]]:
        unread = notices_of(self.actor).filter(read_at=None).count()
        return [
            ("mine", "For you", self.waiting),
            ("all", "All open", self._open.count() + failed_inputs(self.actor).count()),
            ("notices", "Notices", unread),
        ]

    @cached_property
    def _ids(self) -> list[Any]:
        """Requests oldest first, and notices newest first. It holds one more if another page follows."""
        tab, after = self.listing.tab, self.listing.after
        found: QuerySet[Any]
        if tab == "notices":
            found, beyond = notices_of(self.actor).order_by("-id"), "id__lt"
        else:
            found, beyond = (inbox(self.actor) if tab == "mine" else self._open).order_by("id"), "id__gt"
        return list(found.filter(**{beyond: after} if after else {}).values_list("id", flat=True)[: self.size + 1])

    @property
    def more_after(self) -> Any:
        return self._ids[self.size - 1] if len(self._ids) > self.size else None

    @cached_property
    def rows(self) -> tuple[list[JsonObject], list[JsonObject]]:
        listed, held = self._ids[: self.size], self.held.get("rows", ())
        if self.listing.tab == "notices":
            found = describe_notices(list(notices_of(self.actor).filter(id__in=[*listed, *held])))
        else:
            found = self._request_rows([*listed, *held])
        rows = {row["id"]: row for row in found}
        return [rows.pop(id) for id in listed if id in rows], list(rows.values())

    def _request_rows(self, ids: Sequence[Any]) -> list[JsonObject]:
        fields = ("id", "title", "kind", "status", "case_id", "agent__name", "deadline_at", "escalated_at")
        rows: list[Any] = list(self.actor.visible(Request).filter(id__in=ids).values(*fields))
        contents = self.actor.visible(CaseContent).filter(case_id__in=[row["case_id"] for row in rows])
        titles = dict(contents.values_list("case_id", "title"))
        return [row | {"title": clip(row["title"], 200), "case": titles.get(row["case_id"], "")} for row in rows]

    @cached_property
    def failed_runs(self) -> JsonObject:
        """Producer runs that wait to be run again or dismissed, oldest first."""
        if self.listing.tab == "notices" or self.listing.after:
            return {}
        found = (failed_inputs_for if self.listing.tab == "mine" else failed_inputs)(self.actor).order_by("id")
        rows = list(
            found.values("id", "agent_id", "content__title", "reason", "cause", "closed_at")[:FAILED_RUNS_SHOWN]
        )
        return {
            "rows": [{**row, "agent": self.agents_by_id.get(row["agent_id"])} for row in rows],
            "unlisted": found.count() - len(rows) if len(rows) == FAILED_RUNS_SHOWN else 0,
        }

    @cached_property
    def workable(self) -> list[Agent]:
        return [agent for agent in self.agents if may_take(self.actor, agent)]

    @cached_property
    def absence(self) -> JsonObject | None:
        assert self.actor.membership
        absence: JsonObject | None = describe_member(self.actor.membership)["absence"]
        return absence

    @cached_property
    def colleagues(self) -> list[Membership]:
        members = self.actor.visible(Membership).filter(role__in=ANSWERING_ROLES, user__is_active=True)
        return [
            each for each in members.select_related("user").order_by("user__email") if each != self.actor.membership
        ]

    def on_away(self, form: AwayForm) -> str:
        set_absence(actor=self.actor, absence=form.absence())
        return self.request.path

    def on_back(self, form: BackForm) -> str:
        set_absence(actor=self.actor, absence=None)
        messages.success(self.request, "Welcome back.")
        return self.request.path

    def on_read(self, form: ReadForm) -> str:
        mark_read(actor=self.actor, notices=notices_of(self.actor).filter(id__lte=form.cleaned_data["through"]))
        return self.request.get_full_path()
