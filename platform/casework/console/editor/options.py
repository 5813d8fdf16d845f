"""What a workspace offers to choose from."""

from collections.abc import Iterator

from agents.connections.calling import known_tools
from agents.connections.models import Connection
from agents.models import Document
from agents.specs import Kind
from casework.console.editor.controls import Option
from casework.console.editor.tool_controls import tool_value
from casework.console.page import Page
from core.text import clip
from workspaces.models import Membership, Team
from workspaces.roles import ANSWERING_ROLES

Options = dict[str, list[Option]]


def _tools(connection: Connection) -> Iterator[Option]:
    for name, tool in (known_tools(connection) or {}).items():
        arguments = ", ".join(tool.schema.get("properties") or ()) or "none"
        about = f"{clip(tool.description, 300)} Arguments: {clip(arguments, 300)}."
        label = f"{name} (only reads)" if tool.read_only else name
        yield Option(tool_value(connection.slug, name), label, connection.slug, about)


def options_for(page: Page, slug: str, connections: list[Connection]) -> Options:
    visible = page.actor.visible
    agents = [Option(each.slug, each.name) for each in page.agents if each.slug != slug and each.live_revision_id]
    members = visible(Membership).filter(role__in=ANSWERING_ROLES, user__is_active=True).order_by("user__email")
    return {
        "queues": [Option(queue.slug, queue.name) for queue in page.queues],
        "agents": agents,
        "targets": [*agents, Option("{{ sender }}", "Whoever sent the case")],
        "documents": [Option(*row) for row in visible(Document).order_by("title").values_list("slug", "title")],
        "teams": [Option(*row) for row in visible(Team).order_by("name").values_list("slug", "name")],
        "people": [Option(email, email) for email in members.values_list("user__email", flat=True)],
        "roles": [Option(role, role.title()) for role in ANSWERING_ROLES],
        "models": [Option(each.slug, each.slug) for each in connections if each.kind == Kind.MODEL],
        "tools": [option for connection in connections for option in _tools(connection)],
    }
