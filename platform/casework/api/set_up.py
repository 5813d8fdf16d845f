"""The workspace and what is defined in it."""

from collections.abc import Sequence

from django.http import HttpResponse
from rest_framework.request import Request

from agents.budgets import MonthlyBudget, describe_budget, save_queue_within_budgets, set_monthly_budget
from agents.models import Assignment
from casework.administering.usage import model_usage
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import TextPage, paged_by_slug
from core.jsontext import JsonObject
from queues.counts import counts
from queues.defining import QueueSettings, pause_of, settings_of
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.models import Workspace
from workspaces.roles import Permission
from workspaces.workspaces import WorkspaceChange, change_workspace, describe_workspace


class WorkspaceEndpoint(Endpoint):
    @operation("get_workspace", reply=shapes.Workspace)
    def get(self, request: Request) -> HttpResponse:
        """Show the workspace's settings."""
        self.actor.require(Permission.VIEW)
        return reply(describe_workspace(self.actor.workspace))

    @operation("change_workspace", body=WorkspaceChange, example={"postpone_minimum": "5m"}, reply=shapes.Workspace)
    def patch(self, request: Request) -> HttpResponse:
        """Change the workspace's settings."""
        return reply(describe_workspace(change_workspace(actor=self.actor, change=self.body(WorkspaceChange))))


def _describe_queues(queues: Sequence[Queue]) -> list[JsonObject]:
    ids = [queue.id for queue in queues]
    by_status = counts(ids)
    consumers = dict(Assignment.objects.filter(queue__in=ids, trigger=True).values_list("queue_id", "agent__slug"))
    return [
        {"slug": queue.slug, "restricted": queue.restricted}
        | settings_of(queue)
        | pause_of(queue)
        | {"consumer": consumers.get(queue.id), "counts": by_status[queue.id]}
        for queue in queues
    ]


class QueuesEndpoint(Endpoint):
    @operation("list_queues", query=TextPage, reply=shapes.Listed[shapes.Queue])
    def get(self, request: Request) -> HttpResponse:
        """List queues."""
        return paged_by_slug(self, self.actor.visible(Queue).select_related("owner"), _describe_queues)


class QueueEndpoint(Endpoint):
    @operation("get_queue", reply=shapes.Queue)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a queue, with its counts."""
        return reply(_describe_queues([self.actor.find(Queue, slug=slug)])[0])

    @operation(
        "save_queue",
        body=QueueSettings,
        example={"name": "Tickets", "due_in": "2wd"},
        reply=shapes.Queue,
        status=(200, 201),
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Create or change a queue."""
        outcome = save_queue_within_budgets(actor=self.actor, slug=slug, settings=self.body(QueueSettings))
        return reply(_describe_queues([self.actor.find(Queue, slug=slug)])[0], 201 if outcome == "created" else 200)


class BudgetEndpoint(Endpoint):
    @operation("get_budget", reply=shapes.Budget)
    def get(self, request: Request) -> HttpResponse:
        """Show the monthly budget."""
        self.actor.require(Permission.VIEW)
        return _budget(self.actor, self.actor.workspace)

    @operation("set_budget", body=MonthlyBudget, example={"tokens": 50_000_000}, reply=shapes.Budget)
    def put(self, request: Request) -> HttpResponse:
        """Replace the monthly budget."""
        return _budget(self.actor, set_monthly_budget(actor=self.actor, budget=self.body(MonthlyBudget)))


def _budget(actor: Actor, workspace: Workspace) -> HttpResponse:
    used = model_usage(actor)
    return reply(describe_budget(workspace) | {"used": {"tokens": used["tokens"], "cost": used["cost"]}})
