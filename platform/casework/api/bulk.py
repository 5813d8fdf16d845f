"""Bulk actions and saved views."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import NumberPage, Page, paged, paged_by_place
from casework.oversight.bulk import describe_bulk, draft_bulk, start_bulk, started_in, stop_bulk
from casework.oversight.bulk_orders import Order
from casework.oversight.models import BulkAction, SavedView
from casework.oversight.views import NewView, delete_view, describe_view, save_view
from core.validation import Id
from queues.models import Queue


class NewBulkAction(Order):
    # Only counts the cases. The draft can be started later.
    draft: bool = False


class BulkPage(Page):
    cursor: Id | None = None


class QueueBulkEndpoint(Endpoint):
    @operation("list_bulk_actions", query=BulkPage, reply=shapes.Listed[shapes.BulkAction])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """List a queue's bulk actions that were started. Newest first."""
        actions, page = started_in(self.actor, self.actor.find(Queue, slug=slug)), self.query(BulkPage)
        found = (actions.filter(id__lt=page.cursor) if page.cursor else actions)[: page.limit + 1]
        return paged(self, page, list(found), lambda listed: list(map(describe_bulk, listed)), "id")

    @operation(
        "create_bulk_action",
        body=NewBulkAction,
        example={"action": "retry", "filter": {"cause": "worker_lost"}},
        reply=shapes.BulkAction,
        status=201,
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Act on many cases, or on one. It goes on in the background. With `draft`, it only counts the cases."""
        queue, order = self.actor.find(Queue, slug=slug), self.body(NewBulkAction)
        action = draft_bulk(actor=self.actor, queue=queue, order=order)
        return reply(describe_bulk(action if order.draft else start_bulk(actor=self.actor, action=action)), 201)


class BulkEndpoint(Endpoint):
    @operation("get_bulk_action", reply=shapes.BulkAction)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show how far a bulk action has got."""
        return reply(describe_bulk(self.actor.find(BulkAction, id=id)))


class StartBulkEndpoint(Endpoint):
    @operation("start_bulk_action", reply=shapes.BulkAction)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Start a drafted bulk action."""
        return reply(describe_bulk(start_bulk(actor=self.actor, action=self.actor.find(BulkAction, id=id))))


class StopBulkEndpoint(Endpoint):
    @operation("stop_bulk_action", reply=shapes.BulkAction)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Stop a bulk action."""
        return reply(describe_bulk(stop_bulk(actor=self.actor, action=self.actor.find(BulkAction, id=id))))


class ViewsEndpoint(Endpoint):
    @operation("list_views", query=NumberPage, reply=shapes.Listed[shapes.View])
    def get(self, request: Request, slug: str) -> HttpResponse:
        """List a queue's saved views."""
        views = self.actor.find(Queue, slug=slug).views.order_by("name")
        return paged_by_place(self, self.query(NumberPage), list(map(describe_view, views)))

    @operation(
        "save_view",
        body=NewView,
        example={"name": "Large", "filter": {"min.amount": "200"}, "columns": ["amount"]},
        reply=shapes.View,
        status=201,
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Save a view. One of the same name is replaced."""
        view = save_view(actor=self.actor, queue=self.actor.find(Queue, slug=slug), new=self.body(NewView))
        return reply(describe_view(view), 201)


class ViewEndpoint(Endpoint):
    @operation("delete_view", reply=shapes.DeletedView)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """Delete a saved view."""
        delete_view(actor=self.actor, view=self.actor.find(SavedView, id=id))
        return reply({"id": id, "deleted": True})
