from typing import Any

from django.urls import path, re_path
from rest_framework.request import Request

from casework.api import access, agents, bulk, cases, connections, imports, notices, oversight, requests, runs, set_up
from casework.api.base import Endpoint
from casework.api.routes import contents, files, flow, members, triggers, webhooks
from core.errors import NotFound


class NoSuchEndpoint(Endpoint):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound("There is no such call. Paths have no trailing slash, and ids are lower-case UUIDs.")


ROUTES: dict[str, type[Endpoint]] = {
    "workspace": set_up.WorkspaceEndpoint,
    "process": set_up.ProcessEndpoint,
    "connections": connections.ConnectionsEndpoint,
    "connections/<slug:slug>": connections.ConnectionEndpoint,
    "connections/<slug:slug>/test": connections.ConnectionTestEndpoint,
    "connections/<slug:slug>/access": access.ConnectionAccessEndpoint,
    "openapi/operations": connections.OpenApiOperationsEndpoint,
    "queues": set_up.QueuesEndpoint,
    "queues/<slug:slug>": set_up.QueueEndpoint,
    "queues/<slug:slug>/access": access.QueueAccessEndpoint,
    "queues/<slug:slug>/cases": cases.QueueCasesEndpoint,
    "queues/<slug:slug>/imports": imports.QueueImportsEndpoint,
    "imports/<uuid:id>": imports.ImportEndpoint,
    "cases/<uuid:id>": cases.CaseEndpoint,
    "cases/<uuid:id>/timeline": cases.TimelineEndpoint,
    "cases/<uuid:id>/usage": cases.CaseUsageEndpoint,
    "cases/<uuid:id>/cancel": cases.CancelEndpoint,
    "cases/<uuid:id>/retry": cases.RetryEndpoint,
    "cases/<uuid:id>/waiting": cases.WaitingEndpoint,
    "cases/<uuid:id>/comments": cases.CommentsEndpoint,
    "queues/<slug:slug>/views": bulk.ViewsEndpoint,
    "views/<uuid:id>": bulk.ViewEndpoint,
    "queues/<slug:slug>/bulk": bulk.QueueBulkEndpoint,
    "bulk/<uuid:id>": bulk.BulkEndpoint,
    "bulk/<uuid:id>/start": bulk.StartBulkEndpoint,
    "bulk/<uuid:id>/stop": bulk.StopBulkEndpoint,
    "dashboard": oversight.DashboardEndpoint,
    "queues/<slug:slug>/dashboard": oversight.QueueDashboardEndpoint,
    "map": oversight.MapEndpoint,
    "lineage": oversight.LineageEndpoint,
    "runs": oversight.RunsEndpoint,
    "failures": oversight.FailuresEndpoint,
    "queues/<slug:slug>/failures/assign": oversight.AssignFailuresEndpoint,
    "alerts": oversight.AlertsEndpoint,
    "alert-settings": oversight.AlertSettingsEndpoint,
    "queues/<slug:slug>/alert-settings": oversight.AlertSettingsEndpoint,
    "events": cases.FeedEndpoint,
    "budget": set_up.BudgetEndpoint,
    "me": requests.MeEndpoint,
    "me/absence": requests.AbsenceEndpoint,
    "notices": notices.NoticesEndpoint,
    "notices/read": notices.ReadNoticesEndpoint,
    "requests": requests.RequestsEndpoint,
    "requests/<uuid:id>": requests.RequestEndpoint,
    "requests/<uuid:id>/answer": requests.AnswerEndpoint,
    "documents": agents.DocumentsEndpoint,
    "documents/<slug:slug>": agents.DocumentEndpoint,
    "agents": agents.AgentsEndpoint,
    "agents/<slug:slug>": agents.AgentEndpoint,
    "agents/<slug:slug>/access": access.AgentAccessEndpoint,
    "agents/<slug:slug>/pause": agents.PauseEndpoint,
    "agents/<slug:slug>/resume": agents.ResumeEndpoint,
    "agents/<slug:slug>/revisions": agents.RevisionsEndpoint,
    "agents/<slug:slug>/draft": agents.DraftEndpoint,
    "agents/<slug:slug>/publish": agents.PublishEndpoint,
    "agents/<slug:slug>/roll-back": agents.RollBackEndpoint,
    "agents/<slug:slug>/claim": runs.ClaimEndpoint,
    "runs/settle": runs.SettleManyEndpoint,
    "runs/<uuid:id>": runs.RunEndpoint,
    "runs/<uuid:id>/heartbeat": runs.HeartbeatEndpoint,
    "runs/<uuid:id>/update": runs.UpdateEndpoint,
    "runs/<uuid:id>/cases": runs.RunCasesEndpoint,
    "runs/<uuid:id>/requests": requests.RunRequestsEndpoint,
    "runs/<uuid:id>/release": runs.ReleaseEndpoint,
    "runs/<uuid:id>/stop": runs.StopEndpoint,
    "runs/<uuid:id>/settle": runs.SettleEndpoint,
    **contents.ROUTES,
    **files.ROUTES,
    **flow.ROUTES,
    **members.ROUTES,
    **triggers.ROUTES,
    **webhooks.ROUTES,
}

urlpatterns = [
    *(path(route, endpoint.as_view()) for route, endpoint in ROUTES.items()),
    re_path("", NoSuchEndpoint.as_view()),
]
