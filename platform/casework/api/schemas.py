from django.http import HttpResponse
from rest_framework.request import Request

from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from queues.models import Queue
from queues.schemas import fields_of
from queues.schemas.setting import SchemaChange, set_schema
from workspaces.roles import Permission


def _described(queue: Queue) -> HttpResponse:
    return reply({"schema": queue.schema, "fields": fields_of(queue.schema)})


class QueueSchemaEndpoint(Endpoint):
    @operation("get_queue_schema", reply=shapes.QueueSchema)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show the schema of a queue's data."""
        return _described(self.actor.find(Queue, slug=slug))

    @operation(
        "set_queue_schema",
        body=SchemaChange,
        example={"schema": {"type": "object", "properties": {"amount": {"type": "number"}}}},
        reply=shapes.QueueSchema,
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Set the schema of a queue's data. Null removes it."""
        queue = self.actor.find(Queue, slug=slug)
        self.actor.require(Permission.BUILD, queue)
        return _described(set_schema(actor=self.actor, queue=queue, change=self.body(SchemaChange)))
