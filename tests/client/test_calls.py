import pickle
from datetime import UTC, datetime
from decimal import Decimal

import httpx2
import pytest

from casework_client import ApiError, CaseworkError, Client, Unreachable, dumps, loads
from tests.support.processes import free_port
from tests.support.relay import LOSE_REPLY, refusal

DIGITS = '{"z":9007199254740993,"fee":10.50,"tiny":0.00000010,"big":1E5}'


def test_a_case_is_added_found_and_read_with_its_digits(client):
    due = datetime(2040, 1, 31, tzinfo=UTC)
    added = client.add("tickets", "Refund", loads(DIGITS), key="K/1 &", priority="high", due_at=due)
    again = client.add("tickets", "Refund", {"fee": 1}, key="K/1 &")

    [found] = client.find("tickets", key="K/1 &")
    assert (added.created, again.created, again.id, again.data_differs) == (True, False, added.id, True)
    assert (found.id, found.priority, found.due_at, found.data["fee"]) == (added.id, "high", due, Decimal("10.5"))
    assert dumps(client.get(added.id).data) == dumps(pickle.loads(pickle.dumps(found.data))) == DIGITS


@pytest.mark.parametrize("value", [float("nan"), Decimal("Infinity"), {1: "a"}, {"a"}, b"a"])
def test_what_json_cannot_hold_is_refused_and_not_changed(value):
    with pytest.raises((TypeError, ValueError)):
        dumps({"value": value})


def test_many_cases_go_in_batches_and_come_back_by_pages(client, relay):
    added = client.add_many("tickets", ({"title": f"Case {n}"} for n in range(1001)))

    assert len(relay.sent("/cases")) == 2
    assert [case.id for case in client.find("tickets", limit=400)] == [case.id for case in reversed(added)]
    assert client.counts("tickets")["pending"] == 1001


def test_signals_cancel_retry_and_files(client, tmp_path):
    (tmp_path / "a.txt").write_text("A")
    case = client.add("tickets", "A case", files=[tmp_path / "a.txt", ("ü.bin", b"\0")]).id

    assert client.signal(case, "paid", {"amount": 1}) == "kept"
    assert client.signal_by_key("tickets", "later", "paid") == "early"
    assert (client.cancel(case, "No").status, client.retry(case).status) == ("canceled", "pending")
    assert {each.name: client.download(each) for each in client.attachments(case)} == {"a.txt": b"A", "ü.bin": b"\0"}
    assert client.timeline(case)[-1]["type"] == "case.retried"


def test_an_add_whose_reply_is_lost_or_refused_for_now_happens_once(client, relay):
    relay.fail("/cases", LOSE_REPLY, httpx2.Response(502, content="<html>"), refusal(429, "rate_limited"))

    assert client.add("tickets", "Once").created
    assert len({call.headers["Idempotency-Key"] for call in relay.sent("/cases")}) == 1
    assert client.counts("tickets")["pending"] == 1


def test_retry_after_is_waited_for(client, relay, monkeypatch):
    pauses = []
    monkeypatch.setattr("casework_client.api.time.sleep", pauses.append)
    relay.fail("/cases", refusal(429, "rate_limited", **{"Retry-After": "7"}))

    client.add("tickets", "Later")

    assert 7 <= max(pauses) < 8


def test_refusals_come_at_once_with_their_code_and_fields(client, acme, relay):
    acme.apply("queues: {tickets: {max_backlog: 1}}")
    with pytest.raises(ApiError) as invalid:
        client.add("tickets", " ")
    with pytest.raises(ApiError) as full:
        client.add_many("tickets", [{"title": "A"}, {"title": "B"}])
    with pytest.raises(ApiError) as astray:
        client.counts("../workspace")

    assert (invalid.value.status, list(invalid.value.errors)) == (400, ["title"])
    assert (full.value.code, full.value.retry_after, astray.value.status) == ("backlog_full", 30, 404)
    assert len(relay.calls) == 3


def test_a_redirect_is_not_followed(client, relay):
    relay.fail("/tickets", httpx2.Response(302, headers={"Location": f"{relay.url}/elsewhere"}))

    with pytest.raises(ApiError, match="check CASEWORK_URL"):
        client.counts("tickets")
    assert len(relay.calls) == 1


def test_missing_settings_and_an_absent_server_are_explained(monkeypatch):
    monkeypatch.delenv("CASEWORK_URL", raising=False)
    monkeypatch.delenv("CASEWORK_API_KEY", raising=False)
    url = f"http://127.0.0.1:{free_port()}"

    with pytest.raises(CaseworkError, match="Set CASEWORK_URL"):
        Client()
    with pytest.raises(CaseworkError, match="Set CASEWORK_API_KEY"):
        Client(url)
    with pytest.raises(Unreachable, match="out of reach") as absent:
        Client(url, "key", retry_for=0).add("tickets", "A")
    assert not absent.value.in_doubt
