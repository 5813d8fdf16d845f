from typing import ClassVar

from django.http import HttpResponse
from rest_framework.request import Request

from agents.connections.models import Connection
from agents.models import Agent
from agents.reach import agents_touching
from casework.api.base import Endpoint, reply
from queues.models import Queue
from workspaces.models import Shareable
from workspaces.sharing import AccessChange, change_access, describe_access


class _AccessEndpoint(Endpoint):
    kind: ClassVar[type[Shareable]]

    def get(self, request: Request, slug: str) -> HttpResponse:
        subject = self.actor.find(self.kind, slug=slug)
        self.actor.require(subject.changed_with, subject)
        return reply(describe_access(subject) | {"agents": agents_touching(subject)})

    def patch(self, request: Request, slug: str) -> HttpResponse:
        subject = self.actor.find(self.kind, slug=slug)
        access = change_access(actor=self.actor, subject=subject, change=self.body(AccessChange))
        return reply(access | {"agents": agents_touching(subject)})


class QueueAccessEndpoint(_AccessEndpoint):
    kind = Queue


class AgentAccessEndpoint(_AccessEndpoint):
    kind = Agent


class ConnectionAccessEndpoint(_AccessEndpoint):
    kind = Connection
