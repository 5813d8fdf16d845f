"""Reading one folder over IMAP. Nothing changes the mailbox: it is opened read-only, and messages are peeked at."""

import asyncio
import imaplib
import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from imapclient import IMAPClient

from agents.connections.attempts import Attempt
from agents.connections.outcomes import CredentialRejected, Unavailable, Unusable
from core import addresses, limits, outbound

MESSAGE_BYTES = 40 * limits.MEGABYTE
HEADER_BYTES = 64 * 1024


class _Wire(imaplib.IMAP4):
    """On a socket that has passed the address guard, and with a bound on what the answer to one command may hold."""

    def __init__(self, host: str, sock: socket.socket) -> None:
        self.given, self.room = sock, HEADER_BYTES
        super().__init__(host)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        return self.given

    def _spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise Unusable("The mail server sent more than was asked for.")

    def send(self, data: Any) -> None:
        self.room = MESSAGE_BYTES + limits.MEGABYTE
        super().send(data)

    def read(self, size: int) -> bytes:
        self._spend(size)
        return super().read(size)

    def readline(self) -> bytes:
        line = super().readline()
        # Each line that is kept costs memory, however short it is.
        self._spend(len(line) + 100)
        return line


class _Client(IMAPClient):  # type: ignore[misc]
    def __init__(self, host: str, sock: socket.socket) -> None:
        self.given = sock
        super().__init__(host, ssl=False)
        self.normalise_times = False
        self._imap.debug = 0

    def _create_IMAP4(self) -> _Wire:
        return _Wire(self.host, self.given)


@dataclass(frozen=True)
class Envelope:
    uid: int
    size: int
    received_at: datetime


class Folder:
    """IMAPClient blocks, so each command runs on a thread."""

    def __init__(self, client: _Client, name: str) -> None:
        self.client = client
        try:
            state = client.select_folder(name, readonly=True)
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            raise Unusable(f'The folder "{name}" cannot be opened. Check its name. ({error})') from None
        self.messages: int = state[b"EXISTS"]
        # When this changes, the folder's messages have been numbered afresh.
        self.validity: int = state[b"UIDVALIDITY"]
        last = client.search(["UID", "*"]) if self.messages and b"UIDNEXT" not in state else []
        self.last_uid: int = state.get(b"UIDNEXT", max(last, default=0) + 1) - 1

    async def uids(self, first: int, last: int, since: date | None = None) -> list[int]:
        criteria = ["UID", f"{first}:{last}", *(["SINCE", since] if since else [])]
        return sorted(each for each in await asyncio.to_thread(self.client.search, criteria) if first <= each <= last)

    async def _fetch(self, uid: int, *items: str) -> dict[bytes, Any]:
        found: dict[bytes, Any] = (await asyncio.to_thread(self.client.fetch, [uid], items)).get(uid, {})
        return found

    async def envelope(self, uid: int) -> Envelope | None:
        """None if the message has been deleted or moved."""
        if not (found := await self._fetch(uid, "RFC822.SIZE", "INTERNALDATE")):
            return None
        return Envelope(uid, found[b"RFC822.SIZE"], (found[b"INTERNALDATE"] or datetime.now(UTC)).astimezone(UTC))

    async def content(self, uid: int, *, headers_only: bool = False) -> bytes:
        """One byte more than `MESSAGE_BYTES` at most, since some servers only estimate a message's size."""
        item = f"BODY.PEEK[HEADER]<0.{HEADER_BYTES}>" if headers_only else f"BODY.PEEK[]<0.{MESSAGE_BYTES + 1}>"
        for name, content in (await self._fetch(uid, item)).items():
            if name.startswith(b"BODY[") and isinstance(content, bytes):
                return content
        raise Unavailable("The mail server did not hand a message over.")


def _sign_in(client: _Client, user: str, password: str) -> None:
    try:
        if client.has_capability("AUTH=PLAIN"):
            client.plain_login(user, password)
        elif client.has_capability("LOGINDISABLED"):
            raise Unusable("The mail server offers no way to sign in with a password. It may want TLS first.")
        else:
            # imaplib quotes only the password.
            escaped = re.sub(r'["\\]', r"\\\g<0>", user)
            client.login(user if re.fullmatch(r"[\w.@+-]+", user) else f'"{escaped}"', password)
    except imaplib.IMAP4.error as error:
        if isinstance(error.__context__, imaplib.IMAP4.abort) or "[UNAVAILABLE]" in str(error):
            raise
        raise CredentialRejected(f"The mail server refused the user name or password: {error}") from None


def _open(attempt: Attempt, sock: socket.socket, name: str) -> Folder:
    host, tls = attempt.settings["host"], attempt.settings["tls"]
    sock.setblocking(True)
    if tls == "tls":
        sock = outbound.tls_context().wrap_socket(sock, server_hostname=host)
    client = _Client(host, sock)
    if tls == "starttls":
        if not client.has_capability("STARTTLS"):
            raise Unusable("The mail server does not offer STARTTLS on this port. Check the port and the TLS mode.")
        client.starttls(outbound.tls_context())
    _sign_in(client, attempt.settings["username"], attempt.secret)
    return Folder(client, name)


def _hang_up(sock: socket.socket) -> None:
    """This also frees a thread that is still waiting for the server."""
    with sock, suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


async def open_folder(attempt: Attempt, name: str = "INBOX") -> Folder:
    sock = await addresses.connect(attempt.settings["host"], attempt.settings["port"])
    attempt.cleanup.callback(_hang_up, sock)
    # A copy, since TLS takes over the socket that it is given.
    return await asyncio.to_thread(_open, attempt, sock.dup(), name)
