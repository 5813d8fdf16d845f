import pytest

from core import idempotency
from tests.support.database import let_pass
from tests.support.waiting import at_once

CASES = "/queues/tickets/cases"
KEY = {"Idempotency-Key": "first"}


@pytest.fixture(autouse=True)
def _tickets(acme):
    acme.apply()


def test_requests_at_once_with_one_key_act_once_and_get_one_reply(acme):
    replies = at_once(*[lambda: acme.http.post(CASES, json={"title": "t"}, headers=KEY)] * 8)

    assert len({(reply.status_code, reply.text) for reply in replies}) == 1
    assert acme.counts() == {"pending": 1}


def test_a_repeated_claim_returns_the_same_runs(acme):
    acme.add_many(5)
    first, second = (acme.post("/agents/helpdesk/claim", {"limit": 2}, headers=KEY) for _ in range(2))

    assert first == second
    assert acme.counts()["in_progress"] == 2


def test_a_key_cannot_be_used_for_another_request(acme):
    acme.post(CASES, {"title": "t"}, headers=KEY)

    for path, title in [(CASES, "other"), ("/queues/follow-ups/cases", "t")]:
        assert acme.post(path, {"title": title}, headers=KEY, status=409)["code"] == "idempotency_key_reused"


def test_a_refused_request_does_not_use_its_key_up(acme):
    acme.post(CASES, {}, headers=KEY, status=400)

    assert acme.post(CASES, {"title": "t"}, headers=KEY)["cases"][0]["created"]


def test_a_stored_reply_reaches_no_other_api_key(acme):
    acme.post(CASES, {"title": "t"}, headers=KEY)

    assert acme.teammate("viewer").post(CASES, {"title": "t"}, headers=KEY, status=403)["code"] == "forbidden"


def test_a_reply_is_kept_for_a_day(acme):
    for wait, cases in [("0s", 1), ("23h", 1), ("2h", 2)]:
        let_pass(wait)
        idempotency.forget_old_replies()
        acme.post(CASES, {"title": "t"}, headers=KEY)
        assert acme.counts() == {"pending": cases}
