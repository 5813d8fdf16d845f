"""Sends streamed responses while holding no view thread, so that slow downloads cannot take them all.

The view's thread leaves the response in the scope. Each chunk is then made on another thread, once the last was sent.
"""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import close_old_connections
from django.http import StreamingHttpResponse

from casework.web.bodies import App, Receive, Scope, Send

Wsgi = Callable[[dict[str, Any], Any], Iterable[bytes]]

_STREAM = "casework.stream"
_threads = ThreadPoolExecutor(max_workers=3, thread_name_prefix="download")


def leaving_streams(django: Wsgi) -> Any:
    def respond(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        response = django(environ, start_response)
        if not isinstance(response, StreamingHttpResponse):
            return response
        environ["asgi.scope"][_STREAM] = response
        close_old_connections()
        return []

    return respond


def sending_streams(app: App) -> App:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_streamed(message: Mapping[str, Any]) -> None:
            if _STREAM not in scope or message["type"] == "http.response.start":
                await send(message)

        await app(scope, receive, send_unless_streamed)
        if _STREAM in scope:
            await _send_stream(scope[_STREAM], receive, send)

    return serve


async def _send_stream(response: StreamingHttpResponse, receive: Receive, send: Send) -> None:
    """An error breaks the connection off, so that half a file never passes for the whole."""
    loop, chunks = asyncio.get_running_loop(), iter(response)
    left = asyncio.ensure_future(receive())
    try:
        while not left.done() and (chunk := await loop.run_in_executor(_threads, _next, chunks)) is not None:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body", "body": b""})
    finally:
        left.cancel()
        _threads.submit(response.close)


def _next(chunks: Iterator[bytes]) -> bytes | None:
    close_old_connections()
    return next(chunks, None)
