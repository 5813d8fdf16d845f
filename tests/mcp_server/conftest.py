import json
from contextlib import ExitStack, asynccontextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from core import outbound

PROCESS = """
queues: {tickets: {}, follow-ups: {}, checks: {}}
agents:
  helpdesk: {kind: worker, consumes: [tickets], adds_to: [follow-ups], hands_over_to: [expert], procedure: Be kind.}
  expert: {kind: worker, lease: 2h}
  clerks: {kind: people, consumes: [checks]}
"""


class Assistant:
    """The official client, for tests that are not async."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def result(self, tool, /, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def text(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def call(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def refused(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return json.loads(result.content[0].text)

    def start(self, agent="helpdesk"):
        return self.call("claim_case", agent=agent)["run"]["id"]


@pytest.fixture
def desk(live):
    live.apply(PROCESS)
    return live


@pytest.fixture
def connect(server):
    @asynccontextmanager
    async def session(key, mode, hooks):
        options = {"verify": outbound.tls_context(), "trust_env": False, "timeout": 60, "event_hooks": hooks}
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, **options) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
        ):
            yield client

    with start_blocking_portal() as portal, ExitStack() as sessions:

        def connect(key, mode="auto", hooks=None):
            opening = portal.wrap_async_context_manager(session(key, mode, hooks))
            return Assistant(portal, sessions.enter_context(opening))

        yield connect


@pytest.fixture
def assistant(desk, connect):
    return connect(desk.key)
