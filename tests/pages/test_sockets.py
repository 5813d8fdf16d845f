import json
import re

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from casework.console.sockets import REFUSED
from queues.models import Queue
from tests.support.browser import PageSocket, client_of, words

QUEUE = "/w/acme/queues/tickets/"


def seqs(update):
    return [int(seq) for seq in re.findall(r'data-key="(\d+)"', update["html"])]


def said_before_refusal(socket):
    said = []
    try:
        while True:
            said.append(socket.receive())
    except ConnectionClosed as closed:
        code = closed.rcvd.code
    assert code == REFUSED
    return said


def test_a_timeline_resumes_after_its_mark_however_much_was_missed(desk, owner, web):
    case = desk.add(key="K")
    desk.post("/queues/tickets/cases", {"cases": [{"title": "T", "key": "K", "data": {"n": n}} for n in range(249)]})
    with PageSocket(web, f"/w/acme/cases/{case}/?seen.timeline=7", owner) as socket:
        assert [seq for _ in range(3) for seq in seqs(socket.update_of("timeline"))] == list(range(8, 251))
        desk.start()
        assert seqs(socket.update_of("timeline")) == [251]


def test_only_what_changed_is_sent(desk, owner, web):
    first, _ = desk.add_many(2)
    marks = re.findall(r'data-region="(\w+)" data-kind="block" data-mark="(\w+)"', owner.get(QUEUE).text)
    with PageSocket(web, QUEUE + "?" + "&".join(f"seen.{name}={mark}" for name, mark in marks), owner) as socket:
        assert socket.receive()["regions"].keys() == {"cases"}
        desk.start()
        assert socket.update_of("cases")["changed"].keys() == {first}


def test_a_change_that_nobody_hinted_still_arrives(desk, owner, web):
    with PageSocket(web, "/w/acme/", owner) as socket:
        socket.receive()
        Queue.objects.filter(slug="tickets").update(name="Renamed")
        assert "Renamed" in socket.update_of("queues")["html"]


def test_held_rows_stay_current_but_never_come_from_another_tenant(desk, outsider, owner, web):
    outsider.apply()
    ours, theirs = desk.add(), outsider.add()
    desk.settle(desk.start())
    with PageSocket(web, f"{QUEUE}?status=pending", owner) as socket:
        socket.receive()
        socket.connection.send(json.dumps({"held": {"cases": [ours, theirs]}}))
        update = socket.update_of("cases")
    assert (update["order"], list(update["changed"])) == ([], [ours])
    assert "Completed" in words(update["changed"][ours])


def test_nobody_and_outsiders_are_told_nothing(desk, outsider, web):
    case, rival = desk.add(), client_of(outsider)
    for client, workspace in ((None, "acme"), (rival, "acme"), (rival, "rival")):
        with PageSocket(web, f"/w/{workspace}/cases/{case}/", client) as socket:
            assert said_before_refusal(socket) == []


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null", "http://[", None])
def test_another_site_cannot_open_a_socket(desk, owner, web, origin):
    with pytest.raises(InvalidStatus, match="403"), PageSocket(web, QUEUE, owner, origin):
        pass


@pytest.mark.parametrize("path", ["/nowhere", "/sign-in/", "/healthz", "/api/v1/queues"])
def test_only_pages_have_sockets(owner, web, path):
    with pytest.raises(InvalidStatus, match="403"), PageSocket(web, path, owner):
        pass


@pytest.mark.parametrize("loss", ["sign-out", "membership", "restriction", "account", "password"])
def test_losing_access_closes_an_open_socket(desk, web, loss):
    member = desk.teammate("viewer")
    client = client_of(member)
    with PageSocket(web, QUEUE, client) as socket:
        socket.receive()
        if loss == "sign-out":
            client.post("/sign-out/")
        elif loss == "membership":
            member.membership.delete()
        elif loss == "restriction":
            desk.share("queues/tickets", restricted=True)
        else:
            member.user.is_active = loss != "account"
            if loss == "password":
                member.user.set_password("another password")
            member.user.save()
        desk.add(title="Confidential")
        assert "Confidential" not in str(said_before_refusal(socket))


def test_malformed_marks_and_messages_are_ignored(desk, owner, web):
    case = desk.add()
    with PageSocket(web, f"/w/acme/cases/{case}/?seen.timeline=-%00&seen.other=1", owner) as socket:
        assert seqs(socket.update_of("timeline")) == [1]
        for message in (b"\xff", "", "{", "null", '{"held": {"cases": [1]}}', '{"a":' + "[" * 50_000, '{"\\ud800": 1}'):
            socket.connection.send(message)
        desk.start()
        assert seqs(socket.update_of("timeline")) == [2]
