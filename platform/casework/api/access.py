from typing import ClassVar

from django.http import HttpResponse
from rest_framework.request import Request

from agents.connections.models import Connection
from agents.models import Agent
from agents.reach import agents_touching
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from queues.models import Queue
from workspaces.models import Shareable
from workspaces.sharing import AccessChange, change_access, describe_access

EXAMPLE = {"restricted": True, "teams": {"finance": "work"}}


class _AccessEndpoint(Endpoint):
    kind: ClassVar[type[Shareable]]

    def show(self, slug: str) -> HttpResponse:
        subject = self.actor.find(self.kind, slug=slug)
        self.actor.require(subject.changed_with, subject)
        return reply(describe_access(subject) | {"agents": agents_touching(subject)})

    def change(self, slug: str) -> HttpResponse:
        subject = self.actor.find(self.kind, slug=slug)
        access = change_access(actor=self.actor, subject=subject, change=self.body(AccessChange))
        return reply(access | {"agents": agents_touching(subject)})


class QueueAccessEndpoint(_AccessEndpoint):
    kind = Queue

    @operation("get_queue_access", reply=shapes.Access)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show who may use a queue."""
        return self.show(slug)

    @operation("change_queue_access", body=AccessChange, example=EXAMPLE, reply=shapes.Access)
    def patch(self, request: Request, slug: str) -> HttpResponse:
        """Restrict or share a queue."""
        return self.change(slug)


class AgentAccessEndpoint(_AccessEndpoint):
    kind = Agent

    @operation("get_agent_access", reply=shapes.Access)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show who may use an agent."""
        return self.show(slug)

    @operation("change_agent_access", body=AccessChange, example=EXAMPLE, reply=shapes.Access)
    def patch(self, request: Request, slug: str) -> HttpResponse:
        """Restrict or share an agent."""
        return self.change(slug)


class ConnectionAccessEndpoint(_AccessEndpoint):
    kind = Connection

    @operation("get_connection_access", reply=shapes.Access)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show who may use a connection."""
        return self.show(slug)

    @operation("change_connection_access", body=AccessChange, example={"restricted": True}, reply=shapes.Access)
    def patch(self, request: Request, slug: str) -> HttpResponse:
        """Restrict or share a connection."""
        return self.change(slug)
