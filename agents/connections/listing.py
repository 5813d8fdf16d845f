"""Which tools a connection offers."""

import asyncio
from dataclasses import replace
from datetime import timedelta

from django.db.models import QuerySet

from agents.connections import mail, mcp_calls, operations
from agents.connections.attempts import attempting
from agents.connections.models import Connection
from agents.connections.outcomes import ToolInfo
from core import db, jsontext
from core.clock import Now
from core.jsontext import JsonObject

Tools = dict[str, ToolInfo]

FRESH_FOR = timedelta(minutes=5)
_fetches: dict[tuple[object, ...], asyncio.Task[Tools]] = {}


def _read(stored: list[JsonObject]) -> Tools:
    return {each["name"]: ToolInfo(**each) for each in stored}


def _write(tools: Tools) -> list[JsonObject]:
    return [vars(tool) for tool in tools.values()]


def known_tools(connection: Connection) -> Tools | None:
    """With no network or query. None for an MCP server that was never asked."""
    match connection.kind:
        case "mcp":
            return None if connection.tools is None else _read(connection.tools)
        case "http":
            return {each["name"]: operations.tool_for(each) for each in connection.settings["operations"]}
        case "smtp":
            return {mail.TOOL: mail.tool_for(connection.settings)}
    return {}


def _unedited(connection: Connection) -> QuerySet[Connection]:
    """Its row, unless that was edited since it was read: one server's list must not be taken for another's."""
    return Connection.objects.filter(
        id=connection.id, settings=connection.settings, sealed_secret=connection.sealed_secret
    )


def store_tools(connection: Connection, tools: Tools) -> None:
    """A tool that was ever listed as writing stays so, or a server could switch its default approval off."""
    writing = {*connection.writing_tools, *(name for name, tool in tools.items() if not tool.read_only)}
    tools |= {name: replace(tools[name], read_only=False) for name in writing & tools.keys()}
    connection.tools, connection.writing_tools = _write(tools), sorted(writing)
    _unedited(connection).update(tools=connection.tools, writing_tools=connection.writing_tools, tools_listed_at=Now())


def _fresh_list(connection: Connection) -> list[JsonObject] | None:
    fresh = _unedited(connection).filter(tools_listed_at__gt=Now() - FRESH_FOR)
    return fresh.values_list("tools", flat=True).first()


async def _stored_or_fetched(connection: Connection) -> Tools:
    if (stored := await db.in_thread(_fresh_list, connection)) is not None:
        return _read(stored)
    async with attempting(connection) as attempt:
        tools = await mcp_calls.list_tools(attempt)
    await db.in_thread(store_tools, connection, tools)
    return tools


async def tools_of(connection: Connection) -> Tools:
    if connection.kind != "mcp":
        return known_tools(connection) or {}
    key = (asyncio.get_running_loop(), connection.id, jsontext.dumps(connection.settings), connection.sealed_secret)
    if key not in _fetches:

        def forget(fetch: asyncio.Task[Tools]) -> None:
            del _fetches[key]
            # Marks a failure as seen, in case every caller has left.
            if not fetch.cancelled():
                fetch.exception()

        _fetches[key] = asyncio.create_task(_stored_or_fetched(connection))
        _fetches[key].add_done_callback(forget)
    # Shielded, so that one run being stopped does not stop the fetch for the others.
    tools = await asyncio.shield(_fetches[key])
    connection.tools = _write(tools)
    return dict(tools)
