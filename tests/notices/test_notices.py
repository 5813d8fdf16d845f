import threading

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agents.requests.chasing import chase_requests
from casework.notices import making
from casework.notices.making import make_notices
from casework.notices.models import Notice
from queues.models import Event
from tests.support.asking import ask, open_desk
from tests.support.database import let_pass
from tests.support.waiting import at_once, eventually, in_background


@pytest.fixture(autouse=True)
def _desk(acme):
    open_desk(acme)


def titles(tenant, **query):
    for _ in range(3):
        make_notices()
    return [notice["title"] for notice in tenant.get("/notices", **query)["results"]]


def test_a_request_is_noticed_by_those_it_names_and_nobody_else(acme, outsider):
    named, other = acme.teammate("manager"), acme.teammate("operator")
    request = ask(acme, roles=["manager"])

    assert titles(named) == ["Approval needed: Refund"]
    assert named.get("/notices")["results"][0]["request"] == request["id"]
    assert titles(other) == titles(acme) == titles(outsider) == []


def test_an_excluded_submitter_is_not_told(acme):
    manager = acme.teammate("manager")
    ask(acme, roles=["manager", "owner"], exclude_submitter=True)

    assert (titles(acme), titles(manager)) == ([], ["Approval needed: Refund"])


def test_a_deputy_is_told_too(acme):
    deputy = acme.teammate("operator")
    acme.call("PUT", "/me/absence", {"deputy": deputy.user.email, "until": "2999-01-01T00:00:00Z"})
    ask(acme, kind="question", title="Which?")

    assert titles(deputy) == ["Question: Which?"]


def test_a_reminder_goes_to_those_asked_and_an_escalation_to_those_above(acme):
    manager = acme.teammate("manager")
    ask(acme, deadline="2h", escalate_to={"roles": ["manager"]})
    for _ in range(2):
        let_pass("61m")
        chase_requests()

    assert titles(acme) == ["Reminder: Refund", "Approval needed: Refund"]
    assert titles(manager) == ["Overdue: Refund"]


def test_a_paused_agent_is_reported_once_to_the_owner_and_the_admins(acme):
    admin, operator = acme.teammate("admin"), acme.teammate("operator")
    acme.add_many(5, "refunds")
    for run in acme.claim("refunder", limit=5):
        acme.settle(run["id"], "fail", reason="The key was refused.", cause="credential")

    assert titles(acme) == titles(admin) == ["Paused: Refunder"]
    assert titles(operator) == []


def test_several_hosts_make_each_notice_once(acme, monkeypatch):
    monkeypatch.setattr(making, "BATCH", 2)
    for number in range(9):
        ask(acme, title=str(number))

    eventually(lambda: at_once(*[make_notices] * 4) and Notice.objects.count() >= 9)

    assert titles(acme) == [f"Approval needed: {number}" for number in reversed(range(9))]


def test_a_request_that_commits_late_is_not_skipped(acme):
    early = ask(acme, title="Early")
    row = Event.objects.filter(case_id=early["case"], type="request.opened")
    stored = row.values().get()
    row.delete()
    written, commit = threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT casework_feed_position(pg_current_xact_id())")
            Event.objects.create(**stored | {"position": cursor.fetchone()[0]})
            written.set()
            commit.wait(60)

    slow = in_background(write_slowly)
    written.wait(60)
    ask(acme, title="Late")
    assert titles(acme) == []
    commit.set()
    slow.result()

    assert titles(acme) == ["Approval needed: Late", "Approval needed: Early"]


def test_a_bad_event_is_stepped_past(acme, caplog):
    bad = ask(acme, title="Bad")
    Event.objects.filter(case_id=bad["case"], type="request.opened").update(detail={})
    ask(acme, title="Good")

    assert titles(acme) == ["Approval needed: Good"]
    assert caplog.text.count("No notice was made") == 1


def test_an_idle_pass_is_one_query(acme):
    ask(acme)
    titles(acme)
    acme.add_many(3, "refunds")

    with CaptureQueriesContext(connection) as queries:
        make_notices()

    assert len(queries) == 1


def test_people_mark_only_their_own_notices_as_read(acme):
    manager = acme.teammate("manager")
    for title in ("One", "Two"):
        ask(acme, title=title, roles=["owner", "manager"])
    titles(acme)
    newest = acme.get("/notices")["results"][0]["id"]

    assert manager.post("/notices/read", {"ids": [newest]}) == {"read": 0}
    assert acme.post("/notices/read", {"ids": [newest]}) == {"read": 1}
    assert titles(acme, unread=True) == ["Approval needed: One"]
    assert acme.post("/notices/read") == {"read": 1}
    assert len(titles(manager, unread=True)) == 2
