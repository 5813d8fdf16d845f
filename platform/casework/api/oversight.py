"""Looking over the work: figures, the map, lineage, runs, failures and alerts."""

from typing import Literal

from django.http import HttpResponse
from rest_framework.request import Request

from casework.api.base import Endpoint, reply
from casework.api.paging import Page, paged
from casework.oversight.alert_settings import AlertChoices, choose_alerts, describe_choices
from casework.oversight.alerting import describe_alert
from casework.oversight.failures import Assigning, FailureFilter, assign_failures, failure_groups
from casework.oversight.figures import PeriodChoice, figures
from casework.oversight.lineage import Start, journey
from casework.oversight.models import Alert
from casework.oversight.process_map import process_map
from casework.oversight.runs import RunFilter, find_runs, summarise_run
from core.errors import Invalid
from core.validation import Id
from queues.models import Queue


class DashboardEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return reply(figures(self.actor, list(self.actor.visible(Queue).order_by("slug")), self.query(PeriodChoice)))


class QueueDashboardEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return reply(figures(self.actor, [self.actor.find(Queue, slug=slug)], self.query(PeriodChoice)))


class MapEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return reply(process_map(self.actor))


class LineageEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        if (correlation_id := self.query(Start).correlation_id_for(self.actor)) is None:
            raise Invalid.field("case", 'Give "case" or "correlation_id".')
        return reply(journey(self.actor, correlation_id))


class RunPage(Page, RunFilter):
    cursor: Id | None = None


class RunsEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        page = self.query(RunPage)
        runs = find_runs(self.actor, page, limit=page.limit + 1, before=page.cursor)
        return paged(self, page, runs, lambda listed: list(map(summarise_run, listed)), "id")


class FailuresEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return reply({"results": failure_groups(self.actor, self.query(FailureFilter)), "next": None})


class AssignFailuresEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        queue, assigning = self.actor.find(Queue, slug=slug), self.body(Assigning)
        assign_failures(actor=self.actor, queue=queue, assigning=assigning)
        return reply({"queue": queue.slug, "cause": assigning.cause, "assignee": assigning.to})


class AlertPage(Page):
    status: Literal["open", "cleared"] | None = None
    cursor: Id | None = None


class AlertsEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        alerts, page = self.actor.visible(Alert), self.query(AlertPage)
        if page.status:
            alerts = alerts.filter(cleared_at__isnull=page.status == "open")
        if page.cursor:
            alerts = alerts.filter(id__lt=page.cursor)
        found = alerts.select_related("workspace", "queue", "agent", "connection").order_by("-id")[: page.limit + 1]
        return paged(self, page, list(found), lambda listed: list(map(describe_alert, listed)), "id")


class AlertSettingsEndpoint(Endpoint):
    """The workspace's or, given a slug, that queue's."""

    def _queue(self, slug: str | None) -> Queue | None:
        return self.actor.find(Queue, slug=slug) if slug else None

    def get(self, request: Request, slug: str | None = None) -> HttpResponse:
        return reply(describe_choices(self.actor, self._queue(slug)))

    def put(self, request: Request, slug: str | None = None) -> HttpResponse:
        return reply(choose_alerts(actor=self.actor, queue=self._queue(slug), choices=self.body(AlertChoices)))
