"""Calls that wait for work, such as a claim with `wait`, while holding no thread and no database connection.

A view with nothing to give says what it waits for. Its reply is dropped, and the whole request, with its check of the
key, runs again when one of those topics is hinted.
"""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from channels.layers import get_channel_layer
from django.http import HttpRequest

from casework.web import bodies
from casework.web.bodies import App, Receive, Scope, Send
from core.errors import Problem

POLL_SECONDS = 5


@dataclass
class _Call:
    began: float = field(default_factory=time.monotonic)
    last_try: bool = False
    topics: list[str] = field(default_factory=list)
    deadline: float = 0
    left: asyncio.Future[Any] | None = None


class StillWaiting(Problem):
    """Rolls the view's transaction back. No client sees it."""


def _call_of(request: HttpRequest) -> _Call | None:
    call: _Call | None = request.META.get("asgi.scope", {}).get("casework.call")
    return call


def stop_if_caller_left(request: HttpRequest) -> None:
    """On a busy server, a caller can leave while its next attempt waits for a thread."""
    if (call := _call_of(request)) and call.left and call.left.done():
        raise StillWaiting("The caller left.")


def wait_if_time_is_left(request: HttpRequest, wait: timedelta, topics: list[str]) -> None:
    call = _call_of(request)
    if call is not None and not call.last_try and time.monotonic() < call.began + wait.total_seconds():
        call.topics, call.deadline = topics, call.began + wait.total_seconds()
        raise StillWaiting("Nothing yet.")


class WaitingCalls:
    def __init__(self, app: App) -> None:
        self.app = app
        self.stopping = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["casework.call"] = call = _Call()

        async def send_unless_waiting(message: Mapping[str, Any]) -> None:
            if not call.topics:
                await send(message)

        async def attempt() -> None:
            call.topics, call.last_try = [], self.stopping
            await self.app(scope, bodies.replay(body), send_unless_waiting)

        with bodies.spool() as body:
            if await bodies.receive_body(scope, receive, send, body):
                await attempt()
                if call.topics:
                    await self._repeat(call, attempt, receive)

    async def _repeat(self, call: _Call, attempt: Any, receive: Receive) -> None:
        layer = get_channel_layer()
        assert layer is not None
        channel, joined = await layer.new_channel(), set[str]()
        # A caller that has left must claim nothing.
        call.left = left = asyncio.ensure_future(receive())
        try:
            while call.topics:
                # After joining a topic, look again at once: its hint may have come just before.
                if new := set(call.topics) - joined:
                    joined |= new
                    for topic in new:
                        await layer.group_add(topic, channel)
                else:
                    await self._pause(call, asyncio.ensure_future(layer.receive(channel)), left)
                if left.done():
                    return
                await attempt()
        finally:
            left.cancel()
            for topic in joined:
                await layer.group_discard(topic, channel)

    async def _pause(self, call: _Call, hinted: asyncio.Future[Any], left: asyncio.Future[Any]) -> None:
        until = min(call.deadline, time.monotonic() + POLL_SECONDS)
        try:
            while not (self.stopping or hinted.done() or left.done()) and (remaining := until - time.monotonic()) > 0:
                await asyncio.wait([hinted, left], timeout=min(remaining, 1), return_when=asyncio.FIRST_COMPLETED)
        finally:
            hinted.cancel()
