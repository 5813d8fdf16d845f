from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from agents.models import Agent, Source
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import Page, TextPage, paged, paged_by_slug
from casework.api.revealing import RevealingEndpoint
from casework.triggers import history
from casework.triggers.describing import describe_entry, describe_triggers
from casework.triggers.mail.tending import check_now, dismiss_message
from casework.triggers.models import Trigger
from casework.triggers.saving import remove_trigger, save_trigger, switch_trigger
from casework.triggers.schedules import fire_now
from casework.triggers.secrets import NewSecret, set_secret
from casework.triggers.specs import TriggerSpec, parse_trigger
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
    @operation("list_triggers", query=TextPage, reply=shapes.Listed[shapes.Trigger])
    def get(self, request: Request) -> HttpResponse:
        """List triggers."""
        return paged_by_slug(self, self.actor.visible(Trigger), describe_triggers)


class TriggerEndpoint(_OfTrigger):
    @operation("get_trigger", reply=shapes.Trigger)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a trigger."""
        return self.described(slug)

    @operation(
        "save_trigger",
        body=TriggerSpec,
        example={"kind": "webhook", "add": {"queue": "tickets", "title": "{{ body.subject }}"}},
        reply=shapes.Trigger,
        status=(200, 201),
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Create or replace a trigger."""
        change = save_trigger(actor=self.actor, slug=slug, spec=parse_trigger(self.json()), source=Source.EDITOR)
        return self.described(slug, 201 if change == "created" else 200)

    @operation("delete_trigger", reply=shapes.DeletedSlug)
    def delete(self, request: Request, slug: str) -> HttpResponse:
        """Delete a trigger."""
        remove_trigger(actor=self.actor, trigger=self.find(slug))
        return reply({"deleted": slug})


class TurnOnEndpoint(_OfTrigger):
    @operation("turn_trigger_on", reply=shapes.Trigger)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Turn a trigger on."""
        switch_trigger(actor=self.actor, trigger=self.find(slug), enabled=True)
        return self.described(slug)


class TurnOffEndpoint(_OfTrigger):
    @operation("turn_trigger_off", reply=shapes.Trigger)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Turn a trigger off."""
        switch_trigger(actor=self.actor, trigger=self.find(slug), enabled=False)
        return self.described(slug)


class SecretEndpoint(_OfTrigger, RevealingEndpoint):
    @operation(
        "set_trigger_secret", body=NewSecret, example={"keep_old_for": "1d"}, reply=shapes.TriggerWithSecret, status=201
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Set a webhook trigger's secret. If you give none, one is made."""
        made = set_secret(actor=self.actor, trigger=self.find(slug), new=self.body(NewSecret))
        self.reveal = lambda: {"secret": made}
        return reply(describe_triggers([self.find(slug)])[0] | {"secret": None}, 201)


class FireEndpoint(_OfTrigger):
    @operation("fire_schedule", reply=shapes.Fired)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Run a schedule now."""
        result = fire_now(actor=self.actor, trigger=self.find(slug))
        return reply({"id": result.case_id, "created": result.code == "started"})


class CheckEndpoint(_OfTrigger):
    @operation("check_mailbox", body=Check, example={"retry": True}, reply=shapes.Trigger, status=202)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Check an email trigger's mailbox now. `retry` also tries the messages that were set aside."""
        check_now(actor=self.actor, trigger=self.find(slug), retry=self.body(Check).retry)
        return self.described(slug, 202)


class HistoryEndpoint(_OfTrigger):
    @operation("list_firings", query=HistoryPage, reply=shapes.Listed[shapes.Firing])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """List what a trigger has done. Newest first."""
        entries, page = history.entries_of(self.actor, self.find(slug)), self.query(HistoryPage)
        # By id, since an entry's time moves when it is repeated.
        entries = (entries.filter(id__lt=page.cursor) if page.cursor else entries).order_by("-id")
        return paged(self, page, list(entries[: page.limit + 1]), lambda rows: list(map(describe_entry, rows)), "id")


class DismissEndpoint(_OfTrigger):
    @operation("dismiss_message", reply=shapes.Trigger)
    def post(self, request: Request, slug: str, id: UUID) -> HttpResponse:
        """Dismiss a message that was set aside."""
        dismiss_message(actor=self.actor, trigger=self.find(slug), entry_id=id)
        return self.described(slug)


class TimesEndpoint(Endpoint):
    @operation("preview_schedule", body=Timing, example={"every": "weekday", "at": "07:00"}, reply=shapes.ScheduleTimes)
    def post(self, request: Request) -> HttpResponse:
        """Show when a schedule would tick. Nothing is stored."""
        self.actor.require(Permission.VIEW)
        timing = self.body(Timing).checked(self.actor.workspace.time_zone)
        return reply({"in_words": timing.in_words(), "next_times": timing.next_times(clock.now())})


class RunNowEndpoint(Endpoint):
    @operation(
        "run_producer",
        body=RunNow,
        example={"message": "Only last week's invoices"},
        reply=shapes.Added,
        status=(200, 201),
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Start a producer's run. The id is that of its input."""
        added = run_now(actor=self.actor, agent=self.actor.find(Agent, slug=slug), order=self.body(RunNow))
        return reply(added, 201 if added.created else 200)
