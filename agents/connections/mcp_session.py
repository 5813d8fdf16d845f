"""MCP over streamable HTTP.

The SDK's client is not used. It turns exact numbers into floats or text, reads JSON answers without a bound, and
reports a refused key, a rate limit and a server error alike, so that nobody can tell whether a call had its effect.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import httpx2

from agents.connections import web
from agents.connections.attempts import Attempt
from agents.connections.event_streams import EventStream
from agents.connections.outcomes import Unavailable
from agents.connections.results import json_or_text, read_json
from core.jsontext import JsonObject

HANDSHAKE_VERSION = "2025-11-25"
STATELESS_VERSION = "2026-07-28"
CLIENT = {"name": "Casework", "version": version("casework")}
METHOD_NOT_FOUND = -32601
UNSUPPORTED_VERSION = -32022
GOODBYE_SECONDS = 2
NOT_MCP = "This address does not answer as an MCP server over streamable HTTP. Such addresses often end in /mcp."


class RpcError(Exception):
    def __init__(self, error: Any) -> None:
        error = error if isinstance(error, dict) else {"message": error}
        super().__init__(f"The server said: {error.get('message')}")
        self.code = error.get("code")


class _Moved(Exception):
    """To the same address, with or without a closing slash."""


class Session:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._web = attempt, web.Web(attempt)
        self._url: str = attempt.settings["url"]
        self._headers = {"Accept": "application/json, text/event-stream"}
        self._ids = itertools.count(1)
        self.stateless = False

    async def open(self) -> None:
        self._attempt.cleanup.push_async_callback(self._close)
        hello = {"protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": CLIENT}
        try:
            try:
                welcome = await self.ask("initialize", hello)
            except _Moved:
                welcome = await self.ask("initialize", hello)
        except RpcError as error:
            if error.code not in (METHOD_NOT_FOUND, UNSUPPORTED_VERSION):
                raise
            self.stateless = True
            self._headers["MCP-Protocol-Version"] = STATELESS_VERSION
            return
        if not isinstance(agreed := welcome.get("protocolVersion"), str):
            raise Unavailable(NOT_MCP)
        self._headers["MCP-Protocol-Version"] = agreed
        await self._tell({"method": "notifications/initialized"})

    async def _close(self) -> None:
        if "Mcp-Session-Id" in self._headers:
            with suppress(Exception):
                async with asyncio.timeout(GOODBYE_SECONDS), self._web.request("DELETE", self._url, self._headers):
                    pass

    async def _tell(self, message: JsonObject) -> None:
        async with self._web.request("POST", self._url, self._headers, {"jsonrpc": "2.0"} | message) as response:
            complaint = await web.read_complaint(response)
            if not response.is_success and not self._attempt.sent:
                raise web.failure(response, complaint, to_the_call=False)

    async def ask(self, method: str, params: JsonObject, headers: dict[str, str] | None = None) -> JsonObject:
        headers = self._headers | (headers or {})
        if self.stateless:
            envelope = {"protocolVersion": STATELESS_VERSION, "clientInfo": CLIENT, "clientCapabilities": {}}
            meta = {f"io.modelcontextprotocol/{name}": value for name, value in envelope.items()}
            params, headers = params | {"_meta": params.get("_meta", {}) | meta}, headers | {"Mcp-Method": method}
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        async with self._web.request(
            "POST", self._url, headers, request, is_the_call=method == "tools/call"
        ) as response:
            if not response.is_success:
                raise await self._failure(response, method)
            if method == "initialize" and (session := response.headers.get("Mcp-Session-Id")):
                self._headers["Mcp-Session-Id"] = session
            if web.media_type(response) == "application/json":
                return _outcome(_read(await web.read_text(response)))
            if web.media_type(response) != "text/event-stream":
                raise self._not_mcp()
            stream = EventStream()
            answer = await self._answer_among(stream.read(response), request["id"])
        # A server may end a stream early and give the answer on a later one. Fetching that repeats nothing.
        while answer is None and stream.last_id:
            await asyncio.sleep(stream.retry_seconds)
            async with self._web.request(
                "GET", self._url, self._headers | {"Last-Event-ID": stream.last_id}
            ) as response:
                if not response.is_success:
                    break
                answer = await self._answer_among(stream.read(response), request["id"])
        if answer is None:
            raise ConnectionError("The server ended its stream without an answer.")
        return _outcome(answer)

    def _not_mcp(self) -> Exception:
        return ValueError("It was neither JSON nor a stream.") if self._attempt.sent else Unavailable(NOT_MCP)

    async def _answer_among(self, events: AsyncIterator[str], request_id: object) -> JsonObject | None:
        async for event in events:
            message = _read(event)
            if "method" not in message:
                if message.get("id") in (request_id, str(request_id), None):
                    return message
            elif "id" in message:
                # The server waits for a reply, and we offer it nothing but signs of life.
                refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "Casework does not offer this."}}
                await self._tell({"id": message["id"]} | ({"result": {}} if message["method"] == "ping" else refusal))
        return None

    async def _failure(self, response: httpx2.Response, method: str) -> Exception:
        status, complaint = response.status_code, await web.read_complaint(response)
        if method == "initialize":
            target = str(response.url.join(response.headers.get("Location", "")))
            if status in (307, 308) and target.rstrip("/") == str(response.url).rstrip("/"):
                self._url = target
                return _Moved("It redirects to itself.")
            said = json_or_text(complaint)
            if status in (400, 404) and isinstance(said, dict) and "jsonrpc" in said and "error" in said:
                return RpcError(said["error"])
            if status in (404, 405):
                return Unavailable(f"{NOT_MCP} It answered {status}.")
        elif status == 404 and "Mcp-Session-Id" in self._headers:
            return Unavailable("The server forgot the session before it was used. It may have restarted.")
        return web.failure(response, complaint, to_the_call=method == "tools/call")


def _read(text: str) -> JsonObject:
    try:
        message = read_json(text)
    except ValueError as error:
        if "nested too deeply" in str(error):
            raise web.Oversized(text) from None
        raise
    if not isinstance(message, dict):
        raise ValueError(NOT_MCP)
    return message


def _outcome(message: JsonObject) -> JsonObject:
    if message.get("error") is not None:
        raise RpcError(message["error"])
    if not isinstance(result := message.get("result"), dict):
        raise ValueError(NOT_MCP)
    return result
