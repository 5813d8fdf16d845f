import pytest

from agents.budgets import this_month
from agents.models import Agent, Usage
from casework.oversight.alerting import alert_pass
from queues import counts
from queues.tallies import counting
from tests.support.browser import words
from tests.support.database import let_pass
from tests.support.forms import send
from tests.support.waiting import at_once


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
