"""Server-sent events. httpx2's own reader bounds one event but not the stream, and drops an event that is too large."""

from collections.abc import AsyncIterator

import httpx2

from agents.connections import web

SHORTEST_RETRY_SECONDS = 0.1


class EventStream:
    def __init__(self) -> None:
        self.last_id = ""
        self.retry_seconds = 1.0

    async def read(self, response: httpx2.Response) -> AsyncIterator[str]:
        """The data of each event that has any."""
        data: list[bytes] = []
        line = bytearray()
        after_return = False
        try:
            async for piece in web.chunks(response):
                # A CRLF may be split between two pieces.
                parts = (piece.removeprefix(b"\n") if after_return else piece).splitlines(keepends=True)
                after_return = piece.endswith(b"\r")
                for part in parts:
                    line += part
                    if not part.endswith((b"\r", b"\n")):
                        continue
                    if field := bytes(line).rstrip(b"\r\n"):
                        self._take(field, data)
                    else:
                        if event := b"\n".join(data).strip():
                            yield event.decode(errors="replace")
                        data.clear()
                    line.clear()
        except web.Oversized:
            self._take(bytes(line), data)
            raise web.Oversized(b"\n".join(data).decode(errors="replace")) from None

    def _take(self, field: bytes, data: list[bytes]) -> None:
        name, _, value = field.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            data.append(value)
        elif name == b"id":
            self.last_id = value.decode(errors="replace")
        elif name == b"retry" and value.isdigit():
            self.retry_seconds = max(int(value[:9]) / 1000, SHORTEST_RETRY_SECONDS)
