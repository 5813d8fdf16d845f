"""Bulk actions and saved views."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from casework.api.base import Endpoint, reply
from casework.oversight.bulk import describe_bulk, draft_bulk, start_bulk, stop_bulk
from casework.oversight.bulk_orders import Order
from casework.oversight.models import BulkAction, SavedView
from casework.oversight.views import NewView, delete_view, describe_view, save_view
from core.validation import Input
from queues.models import Queue


class NewBulkAction(Order):
    # Only counts the cases. The draft can be started later.
    draft: bool = False


class QueueBulkEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        queue, order = self.actor.find(Queue, slug=slug), self.body(NewBulkAction)
        action = draft_bulk(actor=self.actor, queue=queue, order=order)
        return reply(describe_bulk(action if order.draft else start_bulk(actor=self.actor, action=action)), 201)


class BulkEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return reply(describe_bulk(self.actor.find(BulkAction, id=id)))


class StartBulkEndpoint(Endpoint):
    def post(self, request: Request, id: UUID) -> HttpResponse:
        self.body(Input)
        return reply(describe_bulk(start_bulk(actor=self.actor, action=self.actor.find(BulkAction, id=id))))


class StopBulkEndpoint(Endpoint):
    def post(self, request: Request, id: UUID) -> HttpResponse:
        self.body(Input)
        return reply(describe_bulk(stop_bulk(actor=self.actor, action=self.actor.find(BulkAction, id=id))))


class ViewsEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        views = self.actor.find(Queue, slug=slug).views.order_by("name")
        return reply({"results": list(map(describe_view, views)), "next": None})

    def post(self, request: Request, slug: str) -> HttpResponse:
        view = save_view(actor=self.actor, queue=self.actor.find(Queue, slug=slug), new=self.body(NewView))
        return reply(describe_view(view), 201)


class ViewEndpoint(Endpoint):
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        delete_view(actor=self.actor, view=self.actor.find(SavedView, id=id))
        return reply({"id": id, "deleted": True})
