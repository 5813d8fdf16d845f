from django.http import HttpResponse
from rest_framework.request import Request

from casework.api.base import Endpoint, reply
from queues.models import Queue
from queues.schemas import fields_of
from queues.schemas.setting import SchemaChange, set_schema
from workspaces.roles import Permission


def _described(queue: Queue) -> HttpResponse:
    return reply({"schema": queue.schema, "fields": fields_of(queue.schema)})


class QueueSchemaEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return _described(self.actor.find(Queue, slug=slug))

    def put(self, request: Request, slug: str) -> HttpResponse:
        queue = self.actor.find(Queue, slug=slug)
        self.actor.require(Permission.BUILD, queue)
        return _described(set_schema(actor=self.actor, queue=queue, change=self.body(SchemaChange)))
