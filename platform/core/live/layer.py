import asyncio
from collections import defaultdict
from typing import Any
from uuid import uuid4

from channels.layers import BaseChannelLayer

from core import db
from core.live import hints
from core.live.listening import listen


class HintLayer(BaseChannelLayer):
    """A Channels layer on LISTEN/NOTIFY. A group is a topic, and its only message is "look again".

    Consumers re-read with their viewer's rights, so no data crosses the layer and bursts merge into one message.
    """

    extensions = ["groups"]

    def __init__(self) -> None:
        super().__init__()
        self.groups: defaultdict[str, set[str]] = defaultdict(set)
        self.hinted: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self.listener: asyncio.Task[None] | None = None

    async def new_channel(self, prefix: str = "specific") -> str:
        return f"{prefix}.{uuid4().hex}"

    async def receive(self, channel: str) -> dict[str, Any]:
        try:
            await self.hinted[channel].wait()
        finally:
            self.hinted.pop(channel, None)
        return {"type": "hint"}

    async def group_add(self, group: str, channel: str) -> None:
        self.groups[group].add(channel)
        if self.listener is None or self.listener.done():
            self.listener = asyncio.create_task(self._relay())

    async def group_discard(self, group: str, channel: str) -> None:
        self.groups[group].discard(channel)
        if not self.groups[group]:
            del self.groups[group]
        if channel in self.hinted and self.hinted[channel].is_set():
            del self.hinted[channel]

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        await db.in_thread(hints.send, hints.Audience.WEB, [group])

    async def _relay(self) -> None:
        async for topics in listen(hints.Audience.WEB):
            for topic in self.groups.keys() if topics is None else self.groups.keys() & topics:
                for channel in self.groups[topic]:
                    self.hinted[channel].set()
