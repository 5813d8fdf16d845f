"""Pushes a page's changes to the browser. docs/pages.md describes the messages."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Annotated, Any
from uuid import UUID

import msgspec
from channels.generic.websocket import AsyncWebsocketConsumer
from django.core.exceptions import SuspiciousOperation
from django.http import Http404

from casework.console.live.watching import Watch
from core import db, jsontext
from core.errors import Problem
from core.jsontext import JsonObject

logger = logging.getLogger(__name__)

POLL_SECONDS = 3
REST_SECONDS = 0.3
# A page that is slow to read rests longer, so that it takes at most a quarter of a thread.
REST_PER_SECOND_SPENT = 3
HEARTBEAT_SECONDS = 15
REFUSED, BROKEN = 4403, 4500


class _Holding(msgspec.Struct):
    """The one message a browser sends: by region, the rows it keeps on screen."""

    held: dict[str, Annotated[list[UUID], msgspec.Meta(max_length=200)]]


class PageConsumer(AsyncWebsocketConsumer):
    def __init__(self) -> None:
        super().__init__()
        self.stale = asyncio.Event()
        self.held: dict[str, list[UUID]] = {}
        self.topics: set[str] = set()
        self.pusher: asyncio.Task[None] | None = None
        self.live: bool | None = None
        self.sent_at = 0.0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self.pusher:
                self.pusher.cancel()
            await self._follow(set())

    async def dispatch(self, message: Any) -> None:
        # Hints can come by the hundred each second, and Channels would visit a thread for each.
        if message["type"] == "hint":
            self.stale.set()
        else:
            await super().dispatch(message)

    async def connect(self) -> None:
        try:
            watch = Watch(self.scope)
        except (Problem, Http404, SuspiciousOperation, ValueError):
            await self.close()
        else:
            await self.accept()
            self.pusher = asyncio.create_task(self._push(watch))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        with suppress(msgspec.DecodeError, RecursionError):
            self.held = msgspec.json.decode(text_data or "", type=_Holding).held
            self.stale.set()

    async def _push(self, watch: Watch) -> None:
        try:
            while True:
                await self._refresh(watch)
        except Problem:
            code = REFUSED
        except OSError:
            return  # The browser has left.
        except Exception:
            logger.exception("A live page failed")
            code = BROKEN
        with suppress(OSError):
            await self.close(code)

    async def _refresh(self, watch: Watch) -> None:
        """Resting after a refresh, not before it, lets a lone event show at once and merges a burst."""
        self.stale.clear()
        began = time.monotonic()
        try:
            topics, updates = await db.in_thread(watch.refresh, self.held)
        except db.OUTAGE_ERRORS:
            await self._tell(live=False, updates={})
        else:
            await self._follow(set(topics))
            await self._tell(live=True, updates=updates)
            if any(update.get("more") for update in updates.values()):
                self.stale.set()
        await asyncio.sleep(min(POLL_SECONDS, max(REST_SECONDS, (time.monotonic() - began) * REST_PER_SECOND_SPENT)))
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS):
                await self.stale.wait()

    async def _tell(self, *, live: bool, updates: dict[str, JsonObject]) -> None:
        if updates or live != self.live or time.monotonic() > self.sent_at + HEARTBEAT_SECONDS:
            self.live, self.sent_at = live, time.monotonic()
            await self.send(jsontext.dumps({"live": live, "regions": updates}))

    async def _follow(self, topics: set[str]) -> None:
        before, self.topics = self.topics, topics
        for topic in before - topics:
            await self.channel_layer.group_discard(topic, self.channel_name)
        for topic in topics - before:
            await self.channel_layer.group_add(topic, self.channel_name)
            # Its hint may have come between the read and now.
            self.stale.set()


socket_application = PageConsumer.as_asgi()
