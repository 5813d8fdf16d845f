from django.http import HttpResponse
from rest_framework.request import Request

from agents.budgets import save_connection_within_budgets
from agents.connections.listing import known_tools
from agents.connections.models import Connection
from agents.connections.probing import probe_connection
from agents.connections.saving import describe_connection
from agents.connections.specs import ConnectionSpec, parse_connection
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import Text, operation
from casework.api.paging import TextPage, paged_by_slug
from casework.designer.openapi_reading import read_openapi
from core.jsontext import JsonObject


def _tools(connection: Connection) -> list[JsonObject] | None:
    tools = known_tools(connection)
    return None if tools is None else [vars(tool) for tool in tools.values()]


class ConnectionsEndpoint(Endpoint):
    @operation("list_connections", query=TextPage, reply=shapes.Listed[shapes.Connection])
    def get(self, request: Request) -> HttpResponse:
        """List connections."""
        connections = self.actor.visible(Connection).defer("tools")
        return paged_by_slug(self, connections, lambda rows: list(map(describe_connection, rows)))


class ConnectionEndpoint(Endpoint):
    @operation("get_connection", reply=shapes.Connection)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a connection, with its tools."""
        connection = self.actor.find(Connection, slug=slug)
        return reply(describe_connection(connection) | {"tools": _tools(connection)})

    @operation(
        "save_connection",
        body=ConnectionSpec,
        example={"kind": "mcp", "url": "https://bank.example.com/mcp"},
        reply=shapes.Connection,
        status=(200, 201),
    )
    def put(self, request: Request, slug: str) -> HttpResponse:
        """Create or replace a connection. If `secret` is left out, the stored one stays."""
        connection, created = save_connection_within_budgets(
            actor=self.actor, slug=slug, spec=parse_connection(self.json())
        )
        return reply(describe_connection(connection), 201 if created else 200)


class ConnectionTestEndpoint(Endpoint):
    @operation("test_connection", reply=shapes.ConnectionTest, costly=True)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Test a connection. It contacts the service."""
        connection = self.actor.find(Connection, slug=slug)
        finding = probe_connection(actor=self.actor, connection=connection)
        return reply({"ok": finding.ok, "detail": finding.detail, "tools": _tools(connection) if finding.ok else []})


class OpenApiOperationsEndpoint(Endpoint):
    @operation(
        "read_service_operations",
        body=Text(shapes.Fields),
        example={"openapi": "3.1.0", "paths": {"/accounts": {"get": {"operationId": "list_accounts"}}}},
        reply=shapes.ServiceOperations,
        costly=True,
    )
    def post(self, request: Request) -> HttpResponse:
        """Turn a service's OpenAPI document into operations for an HTTP connection. Nothing is stored or fetched."""
        return reply(read_openapi(actor=self.actor, source=request.body))
