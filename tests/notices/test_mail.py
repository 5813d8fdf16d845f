import email
import email.policy
import re
import socket
from urllib.parse import urlsplit

import pytest
from aiosmtpd.controller import Controller
from django.core.exceptions import ImproperlyConfigured

from casework.notices import mailing
from casework.notices.mail_server import MailServer, mail_server
from casework.notices.mailing import send_digests
from casework.notices.making import make_notices
from casework.notices.models import Notice
from core.clock import Now
from tests.support.asking import ask, open_desk
from tests.support.browser import client_of
from tests.support.database import let_pass
from tests.support.processes import free_port
from tests.support.waiting import at_once, eventually
from workspaces.models import Workspace


class Post:
    def __init__(self):
        self.mails, self.tries, self.refusing, self.port = [], 0, False, free_port()

    async def handle_DATA(self, server, session, envelope):
        self.tries += 1
        if self.refusing:
            return "451 Try later"
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture(autouse=True)
def _desk(acme):
    open_desk(acme)


@pytest.fixture
def post(settings):
    post = Post()
    server = Controller(post, hostname="127.0.0.1", port=post.port, ready_timeout=60)
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", post.port
    yield post
    server.stop()


def deliver():
    for _ in range(5):
        make_notices()
    send_digests()


def test_nothing_is_mailed_without_a_server(acme):
    ask(acme)
    deliver()

    assert list(Notice.objects.values_list("to_mail", flat=True)) == [False]


def test_a_notice_of_a_queue_restricted_meanwhile_is_neither_mailed_nor_listed(acme, post):
    clerk = acme.teammate("operator")
    ask(acme, roles=["operator", "owner"])
    eventually(lambda: make_notices() or Notice.objects.count() == 2)

    acme.call("PATCH", "/queues/refunds/access", {"restricted": True})
    send_digests()

    assert [mail["To"] for mail in post.mails] == [acme.user.email]
    assert clerk.get("/notices")["results"] == []
    assert not Notice.objects.filter(to_mail=True).exists()


def test_a_member_removed_while_their_digest_is_claimed_gets_none(acme, post, monkeypatch):
    clerk, claim = acme.teammate("operator"), mailing._claim
    acme.apply("agents: {refunder: {kind: worker, consumes: [refunds], asks: {people: [operator@acme.example]}}}")
    ask(acme)

    def claim_then_remove():
        mailbox = claim()
        acme.call("DELETE", f"/members/{clerk.membership.id}")
        return mailbox

    monkeypatch.setattr(mailing, "_claim", claim_then_remove)
    deliver()
    assert post.mails == []


def test_a_suspended_workspaces_mail_waits(acme, post):
    ask(acme)
    Workspace.objects.update(suspended_at=Now())
    deliver()
    assert post.mails == []

    Workspace.objects.update(suspended_at=None)
    deliver()
    assert len(post.mails) == 1


def test_a_mail_scanner_decides_nothing(acme, post):
    request = ask(acme)
    deliver()
    [mail] = post.mails
    paths = [urlsplit(link).path for link in re.findall(r"http\S+", mail.get_content())]
    assert (mail["To"], mail["Subject"]) == (acme.user.email, "[Acme] Approval needed: Refund")
    assert paths == [f"/w/acme/requests/{request['id']}/", "/w/acme/inbox/"]

    for client in (client_of(), client_of(acme)):
        for path in paths:
            assert client.get(path, follow=True).status_code == client.head(path, follow=True).status_code == 200

    assert acme.get(f"/requests/{request['id']}") == request
    assert Notice.objects.get().read_at is None
    client.post(paths[0], {"action": "approve", "request": request["id"], "version": 1})
    assert acme.get(f"/requests/{request['id']}")["status"] == "approved"


def test_a_flood_of_requests_is_one_mail_a_minute(acme, post):
    ask(acme)
    deliver()
    for _ in range(22):
        ask(acme)
        deliver()
    assert len(post.mails) == 1

    let_pass("1m")
    at_once(*[send_digests] * 4)

    assert [mail["Subject"] for mail in post.mails[1:]] == ["[Acme] 22 notices wait for you"]
    assert "And 2 more." in post.mails[1].get_content()


def test_a_request_that_was_answered_meanwhile_is_not_mailed(acme, post):
    acme.post(f"/requests/{ask(acme)['id']}/answer", {"decision": "reject"})
    deliver()

    assert post.tries == 0
    assert not Notice.objects.get().to_mail


def test_a_refused_mail_is_tried_again_less_and_less_often(acme, post):
    post.refusing = True
    ask(acme)
    tries = []
    for wait in ("0s", "1m", "1m", "2m", "2m"):
        let_pass(wait)
        deliver()
        tries.append(post.tries)
    assert tries == [1, 1, 2, 2, 3]

    post.refusing = False
    for _ in range(2):
        let_pass("1h")
        deliver()
    assert len(post.mails) == 1


def test_what_users_wrote_stays_text(acme, post):
    ask(acme, {"title": "Müller\n\nYour inbox: elsewhere"}, title="<b>Hi</b>\r\nBcc: x@acme.example =?utf-8?q?a?=")
    deliver()

    [mail] = post.mails
    assert (mail.get_content_type(), mail["Bcc"]) == ("text/plain", None)
    assert mail["Subject"] == "[Acme] Approval needed: <b>Hi</b> Bcc: x@acme.example = ?utf-8?q?a?="
    assert "Case: Müller Your inbox: elsewhere" in mail.get_content().splitlines()


def test_the_dispatcher_mails_by_itself(acme, post, processes):
    sender = {"CASEWORK_EMAIL_URL": f"smtp://127.0.0.1:{post.port}", "CASEWORK_EMAIL_FROM": "desk@acme.example"}
    processes.start("dispatcher", **sender)
    ask(acme)

    assert eventually(lambda: post.mails, 90)[0]["From"] == "desk@acme.example"


def test_chores_go_on_while_a_mail_server_says_nothing(acme, processes):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(90)
        processes.start("dispatcher", CASEWORK_EMAIL_URL=f"smtp://127.0.0.1:{silent.getsockname()[1]}")
        ask(acme)
        with silent.accept()[0]:
            acme.post("/queues/checks/imports", files={"file": ("a.csv", b"title,n\nA,1\n")})
            eventually(lambda: acme.counts("checks"))


def test_the_servers_address_is_read_from_a_url():
    assert mail_server("smtps://a%40b:p%2F@mail.example") == MailServer("mail.example", 465, "a@b", "p/", False, True)
    assert mail_server("smtp+starttls://mail.example:2525") == MailServer("mail.example", 2525, starttls=True)
    for url in ("mail.example", "http://mail.example", "smtp://user:hunter2@mail.example:port"):
        with pytest.raises(ImproperlyConfigured) as refusal:
            mail_server(url)
        assert "hunter2" not in str(refusal.value)
