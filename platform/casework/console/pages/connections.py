from collections import defaultdict
from functools import cached_property

from django.contrib import messages

from agents.connections.calling import known_tools
from agents.connections.models import Connection
from agents.connections.outcomes import ToolInfo
from agents.connections.probing import probe_connection
from agents.models import Agent
from casework.console.forms import ActionForm
from casework.console.page import Page
from casework.console.pages.connections_controls import KINDS
from core.errors import Problem
from core.jsontext import JsonObject
from workspaces.roles import Permission


def _users(page: Page) -> dict[str, list[str]]:
    """By connection, the agents whose live set-up has it."""
    users = defaultdict(list)
    live = page.actor.visible(Agent).exclude(live_revision=None).order_by("name")
    for agent, spec in live.values_list("slug", "live_revision__spec"):
        for slug in {spec.get("connection"), *(grant["connection"] for grant in spec.get("tools", ()))}:
            users[slug].append(agent)
    return users


def _address(connection: Connection) -> str:
    settings = connection.settings
    return str(settings.get("url") or f"{settings['host']}:{settings['port']}")


class ConnectionsPage(Page):
    template = "console/connections/list.html"
    kinds = KINDS

    @property
    def rows(self) -> list[JsonObject]:
        users = _users(self)
        return [
            {"connection": each, "kind": KINDS[each.kind], "address": _address(each), "users": users[each.slug]}
            for each in self.actor.visible(Connection).defer("tools").order_by("slug")
        ]


class ConnectForm(ActionForm):
    permission = Permission.CONNECT


class ConnectionPage(Page):
    template = "console/connections/page.html"
    form_classes = {"test": ConnectForm}

    def load(self) -> None:
        self.connection = self.actor.find(Connection, slug=self.kwargs["slug"])
        self.subjects = [self.connection]
        self.kind, self.address = KINDS[self.connection.kind], _address(self.connection)

    @cached_property
    def users(self) -> list[str]:
        return _users(self)[self.connection.slug]

    @cached_property
    def tools(self) -> list[tuple[ToolInfo, list[str]]] | None:
        """Each with the names of its arguments."""
        tools = known_tools(self.connection)
        return None if tools is None else [(each, list(each.schema.get("properties", ()))) for each in tools.values()]

    def on_test(self, form: ConnectForm) -> str:
        finding = probe_connection(actor=self.actor, connection=self.connection)
        if not finding.ok:
            raise Problem(finding.detail)
        messages.success(self.request, finding.detail)
        return self.url("connection", self.connection.slug)
