import email
import ssl
from contextlib import ExitStack, closing
from email import policy

import pytest

from agents.connections.outcomes import CredentialRejected, OutcomeUnknown, ToolRefused, Unavailable, Unusable
from core import addresses, outbound
from tests.connections.calls import call
from tests.support.mail_server import MailServer, write_certificate

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def start(acme, tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "mail.pem")
    with ExitStack() as servers:

        def start(mode="starttls", trusted=True, **settings):
            if trusted:
                monkeypatch.setattr(outbound, "tls_context", lambda: ssl.create_default_context(cafile=certificate))
            server = servers.enter_context(closing(MailServer(mode, certificate)))
            server.connect(acme, **settings)
            return server

        yield start


def send(**arguments):
    return call("send_mail", **{"to": "ap@client.example", "subject": "Grüße", "text": "10,50 €\n.\nEnd"} | arguments)


@pytest.mark.parametrize("mode", ["starttls", "tls", "none"])
def test_a_mail_arrives_as_written_with_the_key_as_its_id(start, mode):
    server = start(mode)

    assert send() == {"message_id": "<key-1@acme.example>", "to": ["ap@client.example"]}

    [mail] = server.mails
    message = email.message_from_bytes(mail.content, policy=policy.default)
    assert (mail.mail_from, mail.rcpt_tos) == ("billing@acme.example", ["ap@client.example"])
    assert (message["Subject"], message["Message-ID"]) == ("Grüße", "<key-1@acme.example>")
    assert message.get_content().splitlines() == ["10,50 €", ".", "End"]


@pytest.mark.parametrize(
    "arguments",
    [
        {"subject": "Hi\r\nBcc: x@other.example"},
        {"subject": "=?utf-8?q?Hi=0D=0ABcc:_x@other.example?="},
        {"to": "ap@client.example\r\nBcc: x@other.example"},
        {"to": "x@other.example, ap@client.example"},
        {"to": "x%other.example@client.example"},
        {"to": "ap@notclient.example"},
        {"to": ["ap@client.example", "x@other.example"]},
        {"to": []},
        {"bcc": "x@other.example"},
    ],
    ids=str,
)
def test_no_argument_adds_a_header_or_leaves_the_allowed_domains(start, arguments):
    server = start(allowed_domains=["Client.example"])

    with pytest.raises(ToolRefused, match="Nothing was sent"):
        send(**arguments)
    assert server.sign_ins == server.mails == []


@pytest.mark.parametrize(("reply", "kind"), [("550 No such user", ToolRefused), ("451 Later", Unavailable)])
def test_one_refused_recipient_stops_the_mail_for_all(start, reply, kind):
    server = start()
    server.refusals["b@client.example"] = reply

    with pytest.raises(kind, match=reply[4:]):
        send(to=["a@client.example", "b@client.example"])
    assert server.mails == []


@pytest.mark.parametrize(
    ("reply", "kind"), [(None, OutcomeUnknown), ("554 Spam", ToolRefused), ("452 Full", Unavailable)]
)
def test_only_a_missing_answer_to_the_mail_itself_is_unknown(start, reply, kind):
    server = start()
    server.data_reply = reply

    with pytest.raises(kind):
        send()
    assert len(server.mails) == 1


def test_a_wrong_password_is_a_rejected_credential(acme, start):
    start(secret="wrong-password")

    with pytest.raises(CredentialRejected):
        send()
    assert "535" in acme.post("/connections/mail/test")["detail"]


@pytest.mark.parametrize(
    ("options", "words"),
    [({"mode": "none", "tls": "starttls"}, "does not offer STARTTLS"), ({"trusted": False}, "not trusted")],
)
def test_the_password_is_sent_only_over_trusted_tls(start, options, words):
    server = start(**options)

    with pytest.raises(Unusable, match=words):
        send()
    assert server.sign_ins == []


def test_testing_signs_in_and_sends_nothing(acme, start):
    server = start()

    found = acme.post("/connections/mail/test")

    assert (found["ok"], [tool["name"] for tool in found["tools"]]) == (True, ["send_mail"])
    assert (server.sign_ins, server.mails) == (["billing"], [])


def test_the_host_is_checked_when_it_is_connected_to(start, settings, monkeypatch):
    async def lookup(host, port):
        return ["127.0.0.1"]

    monkeypatch.setattr(addresses, "lookup", lookup)
    settings.PRIVATE_HOSTS = []
    server = start(host="mail.example")

    with pytest.raises(Unusable, match="private address"):
        send()
    settings.PRIVATE_HOSTS = [f"mail.example:{server.port}"]
    assert send()
