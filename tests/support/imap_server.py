"""A real IMAP server (pymap) on loopback, with one account whose mail is kept in memory."""

import asyncio
import ssl
import threading
from argparse import Namespace
from datetime import UTC, datetime
from email import policy
from email.message import EmailMessage
from email.utils import make_msgid

from proxyprotocol.reader import ProxyProtocolReader
from pymap.backend.dict import DictBackend
from pymap.backend.dict.filter import FilterSet
from pymap.backend.dict.mailbox import MailboxSet
from pymap.imap import IMAPServer
from pymap.parsing.message import AppendMessage
from pysasl.hashing import Cleartext

USER, PASSWORD = "orders@acme.example", "open-sesame"


def mail(subject="Order 17", text="Ten crates, please.", *, files=(), **headers):
    """`files` are (name, bytes). A header is written In_Reply_To; None leaves it out."""
    message = EmailMessage(policy.SMTP.clone(max_line_length=998))
    usual = {"From": "Purchasing <buyer@client.example>", "To": USER, "Message_ID": make_msgid(domain="client.example")}
    for name, value in (usual | {"Subject": subject, "Date": datetime.now(UTC)} | headers).items():
        if value is not None:
            message[name.replace("_", "-")] = value
    message.set_content(text)
    for name, content in files:
        message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return message


class ImapServer:
    """`tls` is "none", or else "tls" or "starttls" with a file from `mail_server.write_certificate`."""

    def __init__(self, tls="none", certificate=None):
        self.tls = tls
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._server = self._run(self._start(certificate))
        self.port = self._server.sockets[0].getsockname()[1]

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self, certificate):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            context.load_cert_chain(certificate)
        unset = dict.fromkeys(("host", "port", "debug", "cert", "key", "proxy_protocol", "demo_data"))
        options = Namespace(**unset, tls=self.tls == "starttls", demo_user=USER, demo_password=PASSWORD)
        backend, config = await DictBackend.init(options, ssl_context=context, hash_context=Cleartext())
        self._folders = MailboxSet()
        config.set_cache[USER] = self._folders, FilterSet()
        session = ProxyProtocolReader(config.proxy_protocol).get_callback(IMAPServer(backend.login, config))
        return await asyncio.start_server(session, "127.0.0.1", 0, ssl=context if self.tls == "tls" else None)

    def _folder(self, name):
        if name != "INBOX" and name not in self._folders._set:
            self._run(self._folders.add_mailbox(name))
        return self._run(self._folders.get_mailbox(name))

    def deliver(self, message, *, folder="INBOX", at=None):
        """`message` is an EmailMessage or bytes. Returns its Message-ID, if it is the first."""
        content = message if isinstance(message, bytes) else message.as_bytes()
        self._run(self._folder(folder).append(AppendMessage(content, at or datetime.now(UTC), frozenset())))
        return None if isinstance(message, bytes) else message["Message-ID"]

    def flags(self, folder="INBOX"):
        """Of each message in it."""
        return [set(message.permanent_flags) for message in self._folder(folder)._messages.values()]

    def renumber(self, folder="INBOX", *, keep_dates=True):
        """As after a move to another server: a new UIDVALIDITY, and the messages in another order."""
        old = self._folder(folder)
        messages, old._messages = list(old._messages.values()), {}
        old._uid_validity += 1
        old._max_uid = 0
        for message in reversed(messages):
            self.deliver(bytes(message._content), folder=folder, at=message.internal_date if keep_dates else None)

    def connect(self, tenant, slug="mailbox", **settings):
        connection = {"kind": "imap", "host": "127.0.0.1", "port": self.port, "tls": self.tls}
        return tenant.call(
            "PUT", f"/connections/{slug}", connection | {"username": USER, "secret": PASSWORD} | settings
        )

    def close(self):
        async def stop():
            self._server.close()
            for session in (sessions := asyncio.all_tasks() - {asyncio.current_task()}):
                session.cancel()
            await asyncio.gather(*sessions, return_exceptions=True)

        self._run(stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
