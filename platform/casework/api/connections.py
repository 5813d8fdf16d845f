from django.http import HttpResponse
from rest_framework.request import Request

from agents.budgets import save_connection_within_budgets
from agents.connections.listing import known_tools
from agents.connections.models import Connection
from agents.connections.probing import probe_connection
from agents.connections.saving import describe_connection
from agents.connections.specs import parse_connection
from casework.api.base import Endpoint, reply
from casework.api.paging import paged_by_slug
from casework.designer.openapi_reading import read_openapi
from core.jsontext import JsonObject


def _tools(connection: Connection) -> list[JsonObject] | None:
    tools = known_tools(connection)
    return None if tools is None else [vars(tool) for tool in tools.values()]


class ConnectionsEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        connections = self.actor.visible(Connection).defer("tools")
        return paged_by_slug(self, connections, lambda rows: list(map(describe_connection, rows)))


class ConnectionEndpoint(Endpoint):
    def get(self, request: Request, slug: str) -> HttpResponse:
        connection = self.actor.find(Connection, slug=slug)
        return reply(describe_connection(connection) | {"tools": _tools(connection)})

    def put(self, request: Request, slug: str) -> HttpResponse:
        connection, created = save_connection_within_budgets(
            actor=self.actor, slug=slug, spec=parse_connection(self.json())
        )
        return reply(describe_connection(connection), 201 if created else 200)


class ConnectionTestEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        connection = self.actor.find(Connection, slug=slug)
        finding = probe_connection(actor=self.actor, connection=connection)
        return reply({"ok": finding.ok, "detail": finding.detail, "tools": _tools(connection) if finding.ok else []})


class OpenApiOperationsEndpoint(Endpoint):
    def post(self, request: Request) -> HttpResponse:
        return reply(read_openapi(actor=self.actor, source=request.body))
