from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from agents.models import Agent, Source
from casework.api.base import Endpoint, reply
from casework.api.paging import Page, paged, paged_by_slug
from casework.api.revealing import RevealingEndpoint
from casework.triggers import history
from casework.triggers.describing import describe_entry, describe_triggers
from casework.triggers.mail.tending import check_now, dismiss_message
from casework.triggers.models import Trigger
from casework.triggers.saving import remove_trigger, save_trigger, switch_trigger
from casework.triggers.schedules import fire_now
from casework.triggers.secrets import NewSecret, set_secret
from casework.triggers.specs import parse_trigger
from casework.triggers.starting import RunNow, run_now
from casework.triggers.timing import Timing
from core import clock
from core.validation import Id, Input
from workspaces.roles import Permission


class HistoryPage(Page):
    cursor: Id | None = None


class Check(Input):
    retry: bool = False


class _OfTrigger(Endpoint):
    def find(self, slug: str) -> Trigger:
        return self.actor.find(Trigger, slug=slug)

    def described(self, slug: str, status: int = 200) -> HttpResponse:
        return reply(describe_triggers([self.find(slug)])[0], status)


class TriggersEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return paged_by_slug(self, self.actor.visible(Trigger), describe_triggers)


class TriggerEndpoint(_OfTrigger):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return self.described(slug)

    def put(self, request: Request, slug: str) -> HttpResponse:
        change = save_trigger(actor=self.actor, slug=slug, spec=parse_trigger(self.json()), source=Source.EDITOR)
        return self.described(slug, 201 if change == "created" else 200)

    def delete(self, request: Request, slug: str) -> HttpResponse:
        remove_trigger(actor=self.actor, trigger=self.find(slug))
        return reply({"deleted": slug})


class TurnOnEndpoint(_OfTrigger):
    enabled = True

    def post(self, request: Request, slug: str) -> HttpResponse:
        self.body(Input)
        switch_trigger(actor=self.actor, trigger=self.find(slug), enabled=self.enabled)
        return self.described(slug)


class TurnOffEndpoint(TurnOnEndpoint):
    enabled = False


class SecretEndpoint(_OfTrigger, RevealingEndpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        made = set_secret(actor=self.actor, trigger=self.find(slug), new=self.body(NewSecret))
        self.reveal = lambda: {"secret": made}
        return reply(describe_triggers([self.find(slug)])[0] | {"secret": None}, 201)


class FireEndpoint(_OfTrigger):
    def post(self, request: Request, slug: str) -> HttpResponse:
        self.body(Input)
        result = fire_now(actor=self.actor, trigger=self.find(slug))
        return reply({"id": result.case_id, "created": result.code == "started"})


class CheckEndpoint(_OfTrigger):
    def post(self, request: Request, slug: str) -> HttpResponse:
        check_now(actor=self.actor, trigger=self.find(slug), retry=self.body(Check).retry)
        return self.described(slug, 202)


class HistoryEndpoint(_OfTrigger):
    def get(self, request: Request, slug: str) -> HttpResponse:
        entries, page = history.entries_of(self.actor, self.find(slug)), self.query(HistoryPage)
        # By id, since an entry's time moves when it is repeated.
        entries = (entries.filter(id__lt=page.cursor) if page.cursor else entries).order_by("-id")
        return paged(self, page, list(entries[: page.limit + 1]), lambda rows: list(map(describe_entry, rows)), "id")


class DismissEndpoint(_OfTrigger):
    def post(self, request: Request, slug: str, id: UUID) -> HttpResponse:
        self.body(Input)
        dismiss_message(actor=self.actor, trigger=self.find(slug), entry_id=id)
        return self.described(slug)


class TimesEndpoint(Endpoint):
    def post(self, request: Request) -> HttpResponse:
        self.actor.require(Permission.VIEW)
        timing = self.body(Timing).checked(self.actor.workspace.time_zone)
        return reply({"in_words": timing.in_words(), "next_times": timing.next_times(clock.now())})


class RunNowEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        added = run_now(actor=self.actor, agent=self.actor.find(Agent, slug=slug), order=self.body(RunNow))
        return reply(added, 201 if added.created else 200)
