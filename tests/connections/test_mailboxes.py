import socket
import ssl
from contextlib import closing

import pytest

from core import addresses, outbound
from tests.support.imap_server import PASSWORD, ImapServer, mail
from tests.support.mail_server import write_certificate


@pytest.fixture
def certificate(tmp_path):
    return write_certificate(tmp_path / "mail.pem")


def probe(tenant):
    finding = tenant.post("/connections/mailbox/test")
    return finding["ok"], finding["detail"]


@pytest.mark.parametrize("mode", ["tls", "starttls", "none"])
def test_a_test_signs_in_and_counts_the_inbox(acme, certificate, monkeypatch, mode):
    monkeypatch.setattr(outbound, "tls_context", lambda: ssl.create_default_context(cafile=certificate))
    with closing(ImapServer(mode, certificate)) as server:
        server.deliver(mail())
        assert PASSWORD not in str(server.connect(acme))
        assert probe(acme) == (True, "Connected and signed in. The inbox holds 1 message.")

        server.connect(acme, secret="a-wrong-password")
        assert "refused the user name or password" in probe(acme)[1]


@pytest.mark.parametrize("mode", ["tls", "starttls"])
def test_an_untrusted_certificate_is_refused(acme, certificate, mode):
    with closing(ImapServer(mode, certificate)) as server:
        server.connect(acme)
        assert "certificate is not trusted" in probe(acme)[1]


def test_starttls_is_never_skipped(acme):
    with closing(ImapServer()) as server:
        server.connect(acme, tls="starttls")
        assert "does not offer STARTTLS" in probe(acme)[1]


def test_a_name_that_leads_to_a_private_address_is_refused_as_it_connects(acme, monkeypatch, settings):
    async def lookup(host, port):
        return ["127.0.0.1"]

    with closing(ImapServer()) as server:
        server.connect(acme, host="imap.example")
        monkeypatch.setattr(addresses, "lookup", lookup)
        settings.PRIVATE_HOSTS = []
        assert "private address" in probe(acme)[1]


def test_a_server_that_says_nothing_is_given_up_on(acme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mailbox = {"kind": "imap", "host": "127.0.0.1", "port": silent.getsockname()[1], "username": "a", "secret": "b"}
        acme.call("PUT", "/connections/mailbox", mailbox | {"timeout": "1s"})
        assert probe(acme) == (False, "The service did not answer in time.")


def test_the_password_never_follows_a_change_of_host_or_the_end_of_tls(acme):
    mailbox = {"kind": "imap", "host": "imap.example", "username": "orders"}
    assert "secret" in acme.call("PUT", "/connections/mailbox", mailbox, status=400)["errors"]
    assert acme.call("PUT", "/connections/mailbox", mailbox | {"secret": PASSWORD})["port"] == 993

    for change in ({"host": "other.example"}, {"tls": "none", "port": 993}):
        assert "secret" in acme.call("PUT", "/connections/mailbox", mailbox | change, status=400)["errors"]
