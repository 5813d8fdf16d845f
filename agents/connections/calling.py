"""What a run needs of a connection, whatever its kind."""

from typing import Any

from agents.connections import http_calls, mail, mcp_calls
from agents.connections.attempts import attempting
from agents.connections.listing import known_tools, tools_of
from agents.connections.models import Connection
from agents.connections.outcomes import Unusable
from agents.connections.turns import wait_for_turn
from core.jsontext import JsonObject

__all__ = ["call_tool", "known_tools", "tools_of", "wait_for_turn"]

_CALLERS = {"mcp": mcp_calls.call, "http": http_calls.call, "smtp": mail.call}


async def call_tool(connection: Connection, tool: str, arguments: JsonObject, *, idempotency_key: str) -> Any:
    """One attempt, never repeated here. The caller waits for its turn first. Raises only CallError."""
    if connection.kind not in _CALLERS:
        raise Unusable(f"A {connection.kind} connection has no tools.")
    async with attempting(connection) as attempt:
        return await _CALLERS[connection.kind](attempt, tool, arguments, idempotency_key)
