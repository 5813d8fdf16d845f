"""Listing and calling an MCP server's tools."""

import re
from typing import Any

from agents.connections import web
from agents.connections.attempts import Attempt
from agents.connections.mcp_session import RpcError, Session
from agents.connections.outcomes import OutcomeUnknown, ToolInfo, ToolRefused, Unavailable, Unusable
from agents.connections.results import json_or_text, nests_within
from core import jsontext, limits
from core.jsontext import JsonObject
from core.text import clip

IDEMPOTENCY_META = "casework/idempotency-key"
# JSON-RPC's and MCP's codes for a request that was turned away before any tool ran.
TURNED_AWAY = (-32700, -32600, -32601, -32602, -32020, -32021, -32022, -32042)
_OPENS_A_RESULT = re.compile(r'\s*\{(\s*"(jsonrpc|id)"\s*:[^,]{1,20},)*\s*"result"\s*:')
_MARKED_AS_ERROR = re.compile(r'(?<!\\)"isError"\s*:\s*true')

_SOUNDS_UNFINISHED = re.compile(
    r"time[sd]?[ -]?out|deadline exceeded|connection (reset|closed|lost|aborted)|ECONNRESET|socket hang up"
    r"|internal (server )?error|bad gateway",
    re.IGNORECASE,
)


async def _open(attempt: Attempt) -> Session:
    session = Session(attempt)
    await session.open()
    return session


def _tool(attempt: Attempt, listed: Any) -> ToolInfo | None:
    """None for an entry that cannot be used, so that it does not spoil the rest."""
    if not isinstance(listed, dict) or not nests_within(listed, limits.SCHEMA_NESTING):
        return None
    name, schema, hints = listed.get("name"), listed.get("inputSchema"), listed.get("annotations")
    if not isinstance(name, str) or not 0 < len(name) <= limits.NAME_CHARS or not name.isprintable():
        return None
    if not isinstance(schema, dict) or not isinstance(schema.get("properties", {}), dict):
        schema = {"type": "object"}
    if not isinstance(schema.get("required", []), list):
        schema = schema | {"required": []}
    return ToolInfo(
        name=attempt.scrub.text(name),
        description=clip(attempt.scrub.text(str(listed.get("description") or "")), limits.NOTE_CHARS),
        schema=attempt.scrub.value(schema),
        read_only=isinstance(hints, dict) and hints.get("readOnlyHint") is True,
    )


async def _list(attempt: Attempt, session: Session) -> dict[str, ToolInfo]:
    tools: dict[str, ToolInfo] = {}
    params: JsonObject = {}
    size = 0
    for _ in range(limits.TOOL_PAGES):
        page = await session.ask("tools/list", params)
        if not isinstance(listed := page.get("tools"), list):
            raise Unavailable("The server's answer holds no list of tools.")
        tools |= {tool.name: tool for each in listed if (tool := _tool(attempt, each))}
        size += len(jsontext.encode(listed))
        if len(tools) > limits.TOOLS or size > limits.ANSWER_BYTES:
            break
        if not page.get("nextCursor"):
            return tools
        params = {"cursor": page["nextCursor"]}
    raise Unusable(
        f"The server's list of tools is too long. It may have {limits.TOOLS:,} tools, {limits.TOOL_PAGES} pages and "
        f"{limits.ANSWER_BYTES // limits.MEGABYTE} MB."
    )


async def list_tools(attempt: Attempt) -> dict[str, ToolInfo]:
    return await _list(attempt, await _open(attempt))


async def _routing_headers(attempt: Attempt, session: Session, tool: str, arguments: JsonObject) -> dict[str, str]:
    """A server with no handshake wants the tool's name, and arguments that its schema marks, as headers too."""
    from mcp.shared import inbound

    listed = (await _list(attempt, session)).get(tool)
    marked = inbound.x_mcp_header_map(listed.schema) if listed else {}
    return {"Mcp-Name": inbound.encode_header_value(tool)} | inbound.mcp_param_headers(marked, arguments)


def _text_of(block: Any) -> str:
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link", "uri": str(uri)}:
            return uri
        case {"type": str(kind)}:
            return f"[{kind} left out]"
    return ""


def _value_of(tool: str, result: JsonObject) -> Any:
    content, structured = result.get("content"), result.get("structuredContent")
    text = "\n".join(map(_text_of, content)) if isinstance(content, list) else ""
    if result.get("isError"):
        # The Python SDK's words for a tool that crashed, which it may have done after acting.
        if text == f"Error executing tool {tool}":
            raise OutcomeUnknown("The tool crashed, and the server does not say how far it got.")
        # Other SDKs pass on any exception's message, such as that of a call which the tool made itself.
        if _SOUNDS_UNFINISHED.search(text):
            raise OutcomeUnknown(text)
        raise ToolRefused(text or ("The tool gave no reason." if structured is None else jsontext.dumps(structured)))
    if result.get("resultType", "complete") != "complete":
        raise OutcomeUnknown("The tool stopped half-way to ask for something that Casework cannot give it.")
    if structured is None:
        return json_or_text(text)
    # The SDK wraps what is not an object, but leaves its text bare. A tool's own {"result": ...} is in both.
    if isinstance(structured, dict) and list(structured) == ["result"] and json_or_text(text) != structured:
        return structured["result"]
    return structured


async def call(attempt: Attempt, tool: str, arguments: JsonObject, idempotency_key: str) -> Any:
    session = await _open(attempt)
    headers = {"Idempotency-Key": idempotency_key}
    if session.stateless:
        headers |= await _routing_headers(attempt, session, tool, arguments)
    params = {"name": tool, "arguments": arguments, "_meta": {IDEMPOTENCY_META: idempotency_key}}
    try:
        result = await session.ask("tools/call", params, headers)
    except RpcError as error:
        raise (ToolRefused if error.code in TURNED_AWAY else OutcomeUnknown)(str(error)) from None
    except web.Oversized as oversized:
        if _OPENS_A_RESULT.match(oversized.beginning) and not _MARKED_AS_ERROR.search(oversized.beginning):
            return attempt.scrub.beginning(oversized.beginning)
        raise
    return attempt.scrub.result(_value_of(tool, result))
