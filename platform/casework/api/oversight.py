"""Looking over the work: figures, the map, lineage, runs, failures and alerts."""

from typing import Literal

from django.http import HttpResponse
from rest_framework.request import Request

from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import NumberPage, Page, paged, paged_by_place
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
from workspaces.roles import Permission


class DashboardEndpoint(Endpoint):
    @operation("get_dashboard", query=PeriodChoice, reply=shapes.Dashboard)
    def get(self, request: Request) -> HttpResponse:
        """Show the figures of all queues."""
        return reply(figures(self.actor, list(self.actor.visible(Queue).order_by("slug")), self.query(PeriodChoice)))


class QueueDashboardEndpoint(Endpoint):
    @operation("get_queue_dashboard", query=PeriodChoice, reply=shapes.Dashboard)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a queue's figures."""
        return reply(figures(self.actor, [self.actor.find(Queue, slug=slug)], self.query(PeriodChoice)))


class MapEndpoint(Endpoint):
    @operation("get_map", reply=shapes.ProcessMap)
    def get(self, request: Request) -> HttpResponse:
        """Show how triggers, queues and agents are wired."""
        return reply(process_map(self.actor))


class LineageEndpoint(Endpoint):
    @operation("get_lineage", query=Start, reply=shapes.Lineage)
    def get(self, request: Request) -> HttpResponse:
        """Trace all that one event began. Give `case` or `correlation_id`."""
        self.actor.require(Permission.VIEW)
        if (correlation_id := self.query(Start).correlation_id_for(self.actor)) is None:
            raise Invalid.field("case", 'Give "case" or "correlation_id".')
        return reply(journey(self.actor, correlation_id, self.query(Start).case))


class RunPage(Page, RunFilter):
    cursor: Id | None = None


class RunsEndpoint(Endpoint):
    @operation("list_runs", query=RunPage, reply=shapes.Listed[shapes.RunSummary])
    def get(self, request: Request) -> HttpResponse:
        """List runs. Newest first."""
        page = self.query(RunPage)
        runs = find_runs(self.actor, page, limit=page.limit + 1, before=page.cursor)
        return paged(self, page, runs, lambda listed: list(map(summarise_run, listed)), "id")


class FailurePage(NumberPage, FailureFilter):
    pass


class FailuresEndpoint(Endpoint):
    @operation("list_failures", query=FailurePage, reply=shapes.Listed[shapes.FailureGroup])
    def get(self, request: Request) -> HttpResponse:
        """List failed cases in groups. The largest first."""
        page = self.query(FailurePage)
        return paged_by_place(self, page, failure_groups(self.actor, page))


class AssignFailuresEndpoint(Endpoint):
    @operation(
        "assign_failures",
        body=Assigning,
        example={"cause": "none", "reason": "No such customer", "to": None},
        reply=shapes.AssignedFailures,
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Assign a group of failures to a member, or to nobody."""
        queue, assigning = self.actor.find(Queue, slug=slug), self.body(Assigning)
        assign_failures(actor=self.actor, queue=queue, assigning=assigning)
        return reply({"queue": queue.slug, "cause": assigning.cause, "assignee": assigning.to})


class AlertPage(Page):
    status: Literal["open", "cleared"] | None = None
    cursor: Id | None = None


class AlertsEndpoint(Endpoint):
    @operation("list_alerts", query=AlertPage, reply=shapes.Listed[shapes.Alert])
    def get(self, request: Request) -> HttpResponse:
        """List alerts. Newest first."""
        alerts, page = self.actor.visible(Alert), self.query(AlertPage)
        if page.status:
            alerts = alerts.filter(cleared_at__isnull=page.status == "open")
        if page.cursor:
            alerts = alerts.filter(id__lt=page.cursor)
        found = alerts.select_related("workspace", "queue", "agent", "connection").order_by("-id")[: page.limit + 1]
        return paged(self, page, list(found), lambda listed: list(map(describe_alert, listed)), "id")


class AlertSettingsEndpoint(Endpoint):
    @operation("get_alert_settings", reply=shapes.AlertSettings)
    def get(self, request: Request) -> HttpResponse:
        """Show the workspace's alert settings."""
        return reply(describe_choices(self.actor, None))

    @operation("set_alert_settings", body=AlertChoices, example={"max_wait": "2h"}, reply=shapes.AlertSettings)
    def put(self, request: Request) -> HttpResponse:
        """Replace the workspace's alert settings."""
        return reply(choose_alerts(actor=self.actor, queue=None, choices=self.body(AlertChoices)))


class QueueAlertSettingsEndpoint(Endpoint):
    @operation("get_queue_alert_settings", reply=shapes.AlertSettings)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a queue's alert settings."""
        return reply(describe_choices(self.actor, self.actor.find(Queue, slug=slug)))

    @operation(
        "set_queue_alert_settings", body=AlertChoices, example={"off": ["no_consumer"]}, reply=shapes.AlertSettings
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Replace a queue's alert settings."""
        queue = self.actor.find(Queue, slug=slug)
        return reply(choose_alerts(actor=self.actor, queue=queue, choices=self.body(AlertChoices)))
