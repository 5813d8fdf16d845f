from django.http import HttpResponse
from rest_framework.request import Request

from agents.connections.models import Connection
from agents.connections.saving import describe_connection, save_connection
from agents.connections.specs import ModelConnection
from casework.api.base import Endpoint, reply
from casework.api.paging import paged_by_slug
from core.validation import Input, Slug, parse


class ConnectionsEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return paged_by_slug(self, self.actor.visible(Connection), lambda rows: list(map(describe_connection, rows)))


class NewSlug(Input):
    slug: Slug


class ConnectionEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        return reply(describe_connection(self.actor.find(Connection, slug=slug)))

    def put(self, request: Request, slug: str) -> HttpResponse:
        slug = parse(NewSlug, {"slug": slug}).slug
        connection, created = save_connection(actor=self.actor, slug=slug, spec=self.body(ModelConnection))
        return reply(describe_connection(connection), 201 if created else 200)
