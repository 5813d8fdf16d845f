"""The workspace and what is defined in it."""

from collections.abc import Sequence
from typing import Annotated

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from agents.describing import describe_agent
from agents.models import Agent, Assignment
from casework.api.base import Endpoint, reply
from casework.api.paging import paged_by_slug
from casework.designer.applying import apply_process
from core.jsontext import JsonObject
from core.validation import Input
from queues.counts import counts
from queues.defining import settings_of
from queues.models import Queue
from workspaces.workspaces import WorkspaceChange, change_workspace, describe_workspace


class WorkspaceEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return reply(describe_workspace(self.actor.workspace))

    def patch(self, request: Request) -> HttpResponse:
        return reply(describe_workspace(change_workspace(actor=self.actor, change=self.body(WorkspaceChange))))


class ProcessOptions(Input):
    replace_trigger: Annotated[bool, Field(strict=False)] = False


class ProcessEndpoint(Endpoint):
    def post(self, request: Request) -> HttpResponse:
        options = self.query(ProcessOptions)
        changes = apply_process(actor=self.actor, source=request.body, replace_trigger=options.replace_trigger)
        return reply({"changed": bool(changes), "changes": changes})


def _describe_queues(queues: Sequence[Queue]) -> list[JsonObject]:
    ids = [queue.id for queue in queues]
    by_status = counts(ids)
    consumers = dict(Assignment.objects.filter(queue__in=ids, trigger=True).values_list("queue_id", "agent__slug"))
    return [
        {"slug": queue.slug} | settings_of(queue) | {"consumer": consumers.get(queue.id), "counts": by_status[queue.id]}
        for queue in queues
    ]


class QueuesEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return paged_by_slug(self, self.actor.visible(Queue), _describe_queues)


class QueueEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return reply(_describe_queues([self.actor.find(Queue, slug=slug)])[0])


class AgentsEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return paged_by_slug(self, self.actor.visible(Agent), lambda agents: list(map(describe_agent, agents)))


class AgentEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return reply(describe_agent(self.actor.find(Agent, slug=slug)))
