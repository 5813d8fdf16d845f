from contextlib import closing

import pytest

from agents.budgets import this_month
from agents.connections.health import note_failure
from agents.connections.models import Connection
from agents.models import Agent, Usage
from casework.notices.mailing import send_digests
from casework.oversight.alerting import alert_pass
from queues import counts
from queues.tallies import counting
from tests.support.browser import words
from tests.support.database import let_pass
from tests.support.forms import send
from tests.support.imap_server import ImapServer, mail
from tests.support.receiver import Receiver, deliver, is_signed
from tests.support.waiting import at_once
from tests.triggers.helpers import EMAIL, check_mail, put, set_clock


def look(tenant, after="1m"):
    """The kinds of alert that are open once this much time has passed."""
    let_pass(after)
    counts.fold()
    counting.fold()
    alert_pass()
    return {alert["kind"] for alert in tenant.get("/alerts", status="open")["results"]}


def told(tenant):
    return [notice["title"] for notice in tenant.get("/notices")["results"]][::-1]


def test_an_incident_is_told_once_on_any_number_of_hosts_and_gets_an_all_clear(desk, owner):
    case = desk.add("follow-ups")
    assert look(desk) == set()

    let_pass("5m")
    at_once(*[alert_pass] * 4)
    assert look(desk) == look(desk, "1d") == {"no_consumer"}
    assert "No consumer: Follow Ups" in words(owner.get("/w/acme/"))

    desk.post(f"/cases/{case}/cancel")
    assert look(desk) == {"no_consumer"}
    assert look(desk, "2m") == set()
    assert told(desk) == ["No consumer: Follow Ups", "All clear. No consumer: Follow Ups"]


def test_a_worker_that_does_not_claim_and_a_case_that_waits_too_long(desk):
    desk.add_many(2)
    assert look(desk, "6m") == {"no_live_worker"}

    desk.start()
    assert look(desk, "3m") == set()
    assert look(desk, "4h") == {"oldest_case"}


def test_a_backlog_that_grows_but_not_a_batch_that_drains(desk):
    def minutes(number, arrivals):
        for _ in range(number):
            desk.add_many(arrivals)
            desk.settle(desk.start())
            let_pass("1m")

    desk.add_many(100)
    minutes(7, 0)
    assert look(desk) == set()
    minutes(4, 5)
    assert look(desk) == {"backlog_growing"}


def test_a_deadline_at_risk(desk):
    desk.end_one("postpone", until="1w", case={"due_at": "4h"})

    assert look(desk, "2h") == set()
    assert look(desk, "70m") == {"deadline_at_risk"}


def test_failures_spike_only_against_what_is_usual(desk):
    def finish(failed, completed):
        for ending in ["fail"] * failed + ["complete"] * completed:
            desk.end_one(ending, reason="Why")

    finish(3, 7)
    assert look(desk) == set()
    let_pass("3h")
    finish(5, 10)
    assert look(desk) == set()
    let_pass("20m")
    finish(8, 1)
    assert look(desk) == {"failures_spiking"}


def test_a_budget_that_is_nearly_spent(desk):
    desk.call("PUT", "/budget", {"tokens": 1000})
    Usage.objects.create(
        workspace_id=desk.workspace.id, month=this_month(), agent=Agent.objects.first(), tokens=799, cost=0
    )
    desk.add()
    assert look(desk) == set()

    Usage.objects.update(tokens=800)
    assert look(desk) == {"budget_nearly_spent"}


@pytest.mark.parametrize("page", ["alerts", "queues/tickets/alerts"])
def test_alerts_can_be_switched_off_and_their_threshold_moved(desk, owner, page):
    send(owner, f"/w/acme/{page}/", "choose", {"on": ["oldest_case"], "max_wait": "2m"})
    desk.add(due_at="1m")

    assert look(desk, "3m") == {"oldest_case"}


def test_a_restricted_queues_alerts_reach_nobody_else(desk):
    desk.share("queues/follow-ups", restricted=True)
    builder = desk.teammate("builder")
    desk.add("follow-ups")

    assert (look(desk, "6m"), look(builder), told(builder)) == ({"no_consumer"}, set(), [])


def test_an_answered_run_that_no_worker_takes_up_again(desk):
    desk.add()
    request = desk.post(f"/runs/{desk.start()}/requests", {"title": "Pay?"})
    assert look(desk, "1h") == set()

    desk.answer(request, answer="Yes")

    assert look(desk, "6m") == {"no_live_worker"}


def test_a_paused_queues_handovers_are_not_blamed_on_their_worker(desk):
    desk.end_one("handover", to="expert")
    desk.post("/queues/tickets/pause")

    assert look(desk, "6m") == set()


def test_a_night_outside_working_hours_is_no_incident(desk):
    desk.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], working_hours_only: true}}")
    set_clock("2030-01-07T20:00:00Z")
    desk.add_many(2)
    assert look(desk, "6h") == set()

    set_clock("2030-01-08T08:59:00Z")
    assert desk.claim() == []
    assert look(desk, "2m") == set()
    assert look(desk, "5h") == {"no_live_worker", "oldest_case"}


def test_a_backlog_behind_a_handover_is_one_incident_until_it_drains(desk):
    def minutes(number, arrivals):
        for _ in range(number):
            desk.add_many(arrivals)
            for run in desk.claim(limit=10):
                desk.settle(run["id"], "handover", to="expert")
            desk.settle(desk.start("expert"))
            let_pass("1m")

    minutes(7, 5)
    assert look(desk) == {"backlog_growing"}
    assert desk.get("/queues/tickets/dashboard")["forecast"][0]["clears_in"] is None

    desk.start("expert")
    assert look(desk, "20m") == look(desk, "3m") == {"backlog_growing"}
    minutes(1, 0)
    assert look(desk, "3m") == set()


def test_an_alert_that_is_switched_off_gets_no_all_clear_and_hides_no_other(desk):
    desk.add("follow-ups")
    look(desk, "6m")

    desk.call("PUT", "/alert-settings", {"off": ["no_consumer"]})

    assert look(desk, "4h") == {"oldest_case"}
    assert told(desk)[-1] == "Switched off. No consumer: Follow Ups"


def test_a_connection_is_broken_after_three_failed_calls_until_a_test_works(desk, model):
    model.connect(desk)
    connection = Connection.objects.get()

    for expected in (set(), set(), {"connection_broken"}):
        note_failure(connection, "No answer.")
        assert look(desk) == expected

    model.says("OK")
    desk.post("/connections/main/test")
    assert look(desk, "3m") == set()
    assert told(desk) == ["Connection broken: main", "All clear. Connection broken: main"]


def test_a_mailbox_whose_checks_keep_failing_is_a_broken_connection(desk):
    with closing(ImapServer()) as imap:
        imap.connect(desk)
        put(desk, EMAIL | {"folder": "Later"})
        for expected in (set(), set(), {"connection_broken"}):
            check_mail("5m")
            assert look(desk) == expected

        imap.deliver(mail(), folder="Later")
        check_mail("10m")
        assert look(desk) == set()


def test_an_alert_and_its_all_clear_reach_email_a_signed_webhook_and_slack(desk, settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    with closing(Receiver()) as erp, closing(Receiver()) as slack:
        erp.subscribe(desk, events=["alert.opened", "alert.cleared"])
        slack.subscribe(desk, "chat", kind="slack")
        case = desk.add("follow-ups")
        look(desk, "6m")
        send_digests()
        deliver()
        desk.post(f"/cases/{case}/cancel")
        look(desk, "3m")
        send_digests()
        deliver()

    titles = ["No consumer: Follow Ups", "All clear. No consumer: Follow Ups"]
    assert [(each.to, each.subject.partition("] ")[2]) for each in mailoutbox] == [
        ([desk.user.email], t) for t in titles
    ]
    assert [body["blocks"][0]["elements"][0]["elements"][0]["text"] for body in slack.bodies] == titles
    assert [(body["type"], body["data"]["alert"]["status"]) for body in erp.bodies] == [
        ("alert.opened", "open"),
        ("alert.cleared", "cleared"),
    ]
    assert all(is_signed(request, erp.secret) for request in erp.requests)
