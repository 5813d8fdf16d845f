from uuid import uuid4

from casework.api import rate_limits
from casework.api.rate_limits import Allowances
from tests.support.processes import Server
from tests.support.waiting import at_once


def test_a_key_past_its_limit_is_told_when_to_return_and_changes_nothing(acme, settings):
    acme.apply()
    busy = acme.teammate("operator")
    settings.API_CALLS_PER_MINUTE = 1
    busy.add()

    refused = busy.http.post("/queues/tickets/cases", json={"title": "One too many"})

    assert (refused.status_code, refused.json()["code"]) == (429, "rate_limited")
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert acme.teammate("viewer").counts() == {"pending": 1}


def test_exports_have_a_limit_of_their_own_that_leaves_work_alone(acme, monkeypatch):
    acme.apply()
    monkeypatch.setattr(rate_limits, "COSTLY_CALLS_PER_MINUTE", 1)

    assert [acme.http.get("/queues/tickets/export").status_code for _ in range(2)] == [200, 429]
    assert acme.add()


def test_a_claim_that_is_held_open_counts_once(acme, processes):
    acme.apply()
    worker = acme.teammate("operator").at(Server(processes, "web", CASEWORK_API_CALLS_PER_MINUTE="1").url)

    assert worker.claim(wait="1s") == []
    assert worker.post("/agents/helpdesk/claim", status=429)["code"] == "rate_limited"


def test_a_minutes_calls_may_come_at_once_and_are_earned_back_evenly():
    allowances, key = Allowances(), uuid4()

    assert not any(allowances.take(key, 600, now=1000.0) for _ in range(600))
    assert [allowances.take(key, 600, now=1000.0) for _ in range(2)] == [0.1, 0.1]
    assert [allowances.take(key, 600, now=1000.1) for _ in range(2)] == [0, 0.1]
    assert sum(not allowances.take(key, 600, now=9000.0) for _ in range(1000)) == 600


def test_threads_share_one_exact_count():
    allowances, key = Allowances(), uuid4()
    assert sum(at_once(*[lambda: sum(not allowances.take(key, 600, now=0) for _ in range(500))] * 4)) == 600


def test_forgetting_idle_keys_keeps_the_count_of_a_busy_one(monkeypatch):
    monkeypatch.setattr(rate_limits, "SWEEP_PAST_KEYS", 2)
    allowances, busy = Allowances(), uuid4()
    allowances.take(uuid4(), 1, now=0)
    allowances.take(busy, 1, now=100)
    allowances.take(uuid4(), 1, now=101)

    assert allowances.take(busy, 1, now=110) == 50
