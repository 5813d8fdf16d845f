"""Receives a request's whole body before Django gets a thread, so that a slow sender ties none up."""

from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from core import jsontext, limits
from core.errors import TooLarge

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]


def spool() -> SpooledTemporaryFile[bytes]:
    return SpooledTemporaryFile(max_size=limits.MEGABYTE)


async def receive_body(scope: Scope, receive: Receive, send: Send, body: IO[bytes]) -> bool:
    """False if the sender left, or was refused."""
    announced = int(dict(scope["headers"]).get(b"content-length", 0))
    while max(announced, body.tell()) <= limits.REQUEST_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            return False
        body.write(message.get("body", b""))
        if not message.get("more_body"):
            # Django reads nothing of a chunked body unless it is told the length.
            others = [header for header in scope["headers"] if header[0] != b"content-length"]
            scope["headers"] = [*others, (b"content-length", b"%d" % body.tell())]
            return True
    problem = TooLarge(f"A request holds at most {limits.REQUEST_BYTES // limits.MEGABYTE} MB. Send it in parts.")
    headers = [(b"content-type", b"application/problem+json")]
    await send({"type": "http.response.start", "status": problem.status, "headers": headers})
    await send({"type": "http.response.body", "body": jsontext.encode(problem.document())})
    return False


def replay(body: IO[bytes]) -> Receive:
    body.seek(0)

    async def receive() -> Mapping[str, Any]:
        chunk = body.read(limits.MEGABYTE)
        return {"type": "http.request", "body": chunk, "more_body": len(chunk) == limits.MEGABYTE}

    return receive
