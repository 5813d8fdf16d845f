import pytest

from agents.engine import sweeping
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.waiting import at_once


@pytest.fixture
def case(acme):
    acme.apply()
    yield acme.add()
    assert_counts_match_rows()


def test_a_canceled_case_is_never_claimed_and_its_timeline_names_who_did_it(acme, case):
    assert acme.post(f"/cases/{case}/cancel", {"reason": "Sent twice"})["status"] == "canceled"

    assert acme.claim() == []
    event = acme.timeline(case)[-1]
    assert (event["type"], event["detail"]) == ("case.canceled", {"reason": "Sent twice"})
    assert "owner@acme.example" in event["actor"]


def test_canceling_ends_the_run_under_way(acme, case):
    run = acme.start()
    acme.post(f"/cases/{case}/cancel")

    assert acme.settle(run, status=409)["code"] == "run_over"
    assert acme.get(f"/runs/{run}")["status"] == "canceled"


def test_a_canceled_postponed_case_does_not_come_back(acme, case):
    acme.settle(acme.start(), "postpone", until="1h")
    acme.post(f"/cases/{case}/cancel")
    let_pass("2h")
    sweeping.wake_due_cases()

    assert (acme.case(case)["status"], acme.case(case)["postponed_until"]) == ("canceled", None)


def test_of_a_cancel_and_a_settle_at_once_exactly_one_wins(acme, case):
    acme.add_many(9)
    for run in acme.claim(limit=10):
        replies = at_once(
            lambda run=run: acme.http.post(f"/cases/{run['case']['id']}/cancel"),
            lambda run=run: acme.http.post(f"/runs/{run['id']}/settle", json={"ending": "complete"}),
        )
        assert sorted(reply.status_code for reply in replies) == [200, 409]


def test_only_open_cases_are_canceled_and_only_closed_ones_retried(acme, case):
    assert acme.post(f"/cases/{case}/retry", status=409)["code"] == "case_open"
    acme.settle(acme.start())
    assert acme.post(f"/cases/{case}/cancel", status=409)["code"] == "case_closed"


def test_a_retry_returns_the_case_to_the_agent_that_last_held_it_with_its_history(acme, case):
    acme.settle(acme.start(), "handover", to="expert")
    acme.settle(acme.start("expert"), "fail", reason="No account")

    retried = acme.post(f"/cases/{case}/retry")

    assert (retried["status"], retried["agent"], retried["reason"], retried["handovers"]) == (
        "pending",
        "expert",
        None,
        0,
    )
    assert acme.history(case)[-2:] == ["case.failed", "case.retried"]
    assert (len(acme.claim("helpdesk")), len(acme.claim("expert"))) == (0, 1)
