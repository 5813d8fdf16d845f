"""A real MCP server on loopback, which records what it is asked and misbehaves when told to."""

import asyncio
import socket
import threading
from typing import Any, NamedTuple

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from starlette.responses import JSONResponse, PlainTextResponse

from core import jsontext
from tests.support.waiting import eventually

READ_ONLY = ToolAnnotations(read_only_hint=True)


class Received(NamedTuple):
    tool: str
    # With the digits that were on the wire.
    arguments: dict
    # By lower-case name.
    headers: dict


class Bank:
    def __init__(self, **transport):
        # Every tools/call that got past `refuse_with`.
        self.calls = []
        # Every JSON-RPC message, likewise.
        self.messages = []
        # The arguments of each write that took effect.
        self.credits, self.tickets, self.mails = [], [], []
        # Runs on a thread of its own, after a write is recorded and before its reply.
        self.after_write = None
        self.refuse_with = None
        self.tool_error = None
        # False plays a server that speaks only the stateless protocol.
        self.knows_handshake = True

        self.mcp = self._tools()
        self._app = self.mcp.streamable_http_app(**transport)
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, ws="none", timeout_graceful_shutdown=0)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started)

    def _tools(self):
        mcp = MCPServer("Bank", log_level=None)

        def check():
            if self.tool_error:
                raise ToolError(self.tool_error)

        async def write(book, context):
            check()
            book.append(context.request_context.request.scope["received"].arguments)
            number = len(book)
            if self.after_write:
                await _on_a_daemon_thread(self.after_write)
            return number

        @mcp.tool(annotations=READ_ONLY)
        async def look_up_account(account: str) -> dict[str, Any]:
            """An account's plan and standing."""
            check()
            return {"account": account, "plan": "business", "standing": "good"}

        @mcp.tool(annotations=READ_ONLY)
        async def list_invoices(count: int) -> dict[str, Any]:
            """The invoices that are due."""
            check()
            return {"invoices": [{"number": f"INV-{n}", "amount": 10 * n} for n in range(1, count + 1)]}

        @mcp.tool()
        async def issue_credit(account: str, amount: float, context: Context) -> dict[str, str]:
            """Credit an amount in dollars to an account."""
            return {"receipt": f"R-{await write(self.credits, context)}"}

        @mcp.tool()
        async def open_ticket(account: str, summary: str, context: Context) -> dict[str, str]:
            """Open a ticket for the technical team."""
            return {"ticket": f"T-{await write(self.tickets, context)}"}

        @mcp.tool()
        async def send_mail(to: str, text: str, context: Context) -> dict[str, str]:
            """Send an email."""
            return {"sent": f"M-{await write(self.mails, context)}"}

        return mcp

    async def _serve(self, scope, receive, send):
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        events = [await receive()]
        while events[-1].get("more_body"):
            events.append(await receive())
        if self.refuse_with:
            return await PlainTextResponse("Refused.", self.refuse_with)(scope, receive, send)
        if events[-1]["type"] == "http.request" and (body := b"".join(event["body"] for event in events)):
            self.messages.append(message := jsontext.loads(body))
            if message.get("method") == "initialize" and not self.knows_handshake:
                error = {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32022, "message": "Too old"}}
                return await JSONResponse(error, 400)(scope, receive, send)
            if message.get("method") == "tools/call":
                headers = {name.decode(): value.decode() for name, value in scope["headers"]}
                scope["received"] = Received(message["params"]["name"], message["params"]["arguments"], headers)
                self.calls.append(scope["received"])

        async def replay():
            return events.pop(0) if events else await receive()

        return await self._app(scope, replay, send)

    def connect(self, tenant, **settings):
        return tenant.call("PUT", "/connections/bank", {"kind": "mcp", "url": self.url} | settings)

    def close(self):
        self._server.should_exit = True
        self._thread.join(10)


async def _on_a_daemon_thread(work):
    """So that a hook which still hangs cannot keep the server, or the tests, from ending."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def run():
        try:
            work()
        finally:
            if not loop.is_closed():
                loop.call_soon_threadsafe(done.set)

    threading.Thread(target=run, daemon=True).start()
    await done.wait()
