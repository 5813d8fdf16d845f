"""A real SMTP server on loopback, with a certificate of its own."""

import asyncio
import ipaddress
import ssl
import threading
from datetime import UTC, datetime, timedelta

from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PASSWORD = "open-sesame"


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Tests")
    hosts = x509.SubjectAlternativeName(
        [x509.DNSName("mail.example"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


class MailServer:
    def __init__(self, tls, certificate):
        self.tls, self.mails, self.sign_ins = tls, [], []
        # By recipient, the reply that refuses it.
        self.refusals = {}
        # None hangs up once the mail is taken.
        self.data_reply = "250 Taken"
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        self._loop = asyncio.new_event_loop()

        def session():
            options = {"tls_context": context if tls == "starttls" else None, "auth_require_tls": False}
            return SMTP(self, hostname="mail.example", authenticator=self._sign_in, loop=self._loop, **options)

        listening = self._loop.create_server(session, "127.0.0.1", 0, ssl=context if tls == "tls" else None)
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]

    def _sign_in(self, server, session, envelope, mechanism, given):
        self.sign_ins.append(given.login.decode())
        return AuthResult(success=given.password.decode() == PASSWORD, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(envelope)
        if self.data_reply is None:
            server.transport.abort()
        return self.data_reply or "250 Unheard"

    def connect(self, tenant, **settings):
        connection = {"kind": "smtp", "host": "127.0.0.1", "port": self.port, "tls": self.tls}
        connection |= {"from": "billing@acme.example", "username": "billing", "secret": PASSWORD}
        return tenant.call("PUT", "/connections/mail", connection | settings)

    def close(self):
        async def stop():
            self._server.close()
            for session in (sessions := asyncio.all_tasks() - {asyncio.current_task()}):
                session.cancel()
            await asyncio.gather(*sessions, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
