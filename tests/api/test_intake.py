import json

import pytest

from core import limits
from queues.models import Case, CaseContent, CaseKey, Event
from tests.support.database import assert_counts_match_rows
from tests.support.waiting import at_once

CASES = "/queues/tickets/cases"


@pytest.fixture(autouse=True)
def _tickets(acme):
    acme.apply()
    yield
    assert_counts_match_rows()


def test_a_case_keeps_every_field_it_was_given(acme):
    fields = {
        "title": " Héllo ",
        "data": {"a": [1]},
        "key": "K",
        "priority": "high",
        "labels": ["x,y", '"{}\\', "NULL"],
    }
    case = acme.case(acme.add(**fields, due_at="2030-01-01T10:00:00+01:00", correlation_id="mail-1"))

    assert case.items() >= (fields | {"due_at": "2030-01-01T09:00:00Z", "correlation_id": "mail-1"}).items()
    assert (case["status"], case["queue"], case["version"], case["parent"]) == ("pending", "tickets", 1, None)


def test_a_thousand_cases_are_answered_in_order(acme):
    ids = acme.add_many(1000)

    assert ids == sorted(set(ids))
    assert acme.case(ids[617])["title"] == "Case 617"
    assert acme.get("/queues/tickets")["counts"] == {
        "pending": 1000,
        **dict.fromkeys(("in_progress", "needs_input", "postponed", "completed", "failed", "canceled"), 0),
    }


def test_digits_and_field_order_survive_an_update_of_another_field(acme):
    data = '"z":9007199254740993,"fee":10.50,"tiny":0.00000010,"e":1E5,"huge":123456789012345678901234567890,"a":"007"'
    [case] = acme.post(CASES, content=f'{{"title":"t","data":{{{data}}}}}')["cases"]
    claim = acme.http.post("/agents/helpdesk/claim")
    acme.settle(claim.json()["runs"][0]["id"], data={"other": 1})

    assert data in claim.text
    assert f'{{{data},"other":1}}' in acme.http.get(f"/cases/{case['id']}").text


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("case", "field"),
    [
        ({"title": None}, "title"),
        ({"title": "  "}, "title"),
        ({"title": 5}, "title"),
        ({"title": "x" * 1001}, "title"),
        ({"title": "a\0b"}, "title"),
        ({"title": "a\ud800"}, "title"),
        ({"key": "a\udfff"}, "key"),
        ({"key": "k" * 256}, "key"),
        ({"key": ""}, "key"),
        ({"data": [1]}, "data"),
        ({"data": {"a": {"b": ["\0"]}}}, "data"),
        ({"data": {"\ud800": 1}}, "data"),
        ({"data": nested(limits.NESTING + 1)}, "data"),
        ({"data": {"a": "x" * limits.DATA_BYTES}}, "data"),
        ({"priority": "urgent"}, "priority"),
        ({"labels": "vip"}, "labels"),
        ({"labels": ["ok", "\0"]}, "labels[1]"),
        ({"due_at": "2030-01-01T10:00"}, "due_at"),
        ({"due_at": "0001-01-01T00:00+10:00"}, "due_at"),
        ({"due_at": 1700000000}, "due_at"),
        ({"titel": "x"}, "titel"),
    ],
)
def test_one_bad_case_is_named_and_nothing_of_its_batch_is_stored(acme, case, field):
    body = json.dumps({"cases": [{"title": "Good", "key": "good"}, {"title": "Bad"} | case]})

    reply = acme.http.post(CASES, content=body)

    assert (reply.status_code, reply.headers["content-type"]) == (400, "application/problem+json")
    assert list(reply.json()["errors"]) == [f"cases[1].{field}"]
    assert not any(model.objects.exists() for model in (Case, CaseContent, CaseKey, Event))


def test_errors_say_where_in_the_data_and_what_was_meant(acme):
    assert (
        "data.lines[0].sku"
        in acme.post(CASES, {"title": "t", "data": {"lines": [{"sku": "\0"}]}}, status=400)["detail"]
    )
    assert 'Did you mean "priority"?' in acme.post(CASES, {"title": "t", "priorty": "low"}, status=400)["detail"]


def test_data_may_be_as_deep_and_as_large_as_the_limits_say(acme):
    words = " ".join(f"w{n}" for n in range(130_000))

    assert acme.case(acme.add(data=nested(limits.NESTING)))["data"] == nested(limits.NESTING)
    assert acme.case(acme.add(data={"text": words}))["data"] == {"text": words}


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe",
        b'{"title": "M\xfcller"}',
        b"[" * 100_000,
        b'{"title":"t","data":{"n":NaN}}',
        b'{"title":"t","data":{"n":1e99999999999999999999}}',
    ],
)
def test_a_body_that_is_no_json_object_is_refused(acme, body):
    assert list(acme.post(CASES, content=body, status=400)["errors"]) == ["body"]


def test_a_batch_or_body_past_its_limit_is_refused(acme):
    assert list(acme.post(CASES, {"cases": [{"title": "t"}] * 1001}, status=400)["errors"]) == ["cases"]
    assert acme.post(CASES, content=b" " * (limits.JSON_BODY_BYTES + 1), status=413)["code"] == "too_large"


def test_nothing_is_dropped_in_silence(acme):
    assert '"a"' in acme.post(CASES, content='{"title": "t", "data": {"a": 1, "a": 2}}', status=400)["detail"]
    assert list(acme.post(f"{CASES}?key=9", {"title": "t"}, status=400)["errors"]) == ["key"]
    assert acme.counts() == {}


def test_null_is_the_same_as_leaving_a_field_out(acme):
    case = acme.case(acme.add(data=None, labels=None, priority=None, key=None))

    assert (case["data"], case["labels"], case["priority"]) == ({}, [], "normal")


def test_without_a_key_adding_twice_makes_two_cases(acme):
    assert acme.add() != acme.add()


def test_a_second_add_with_a_key_returns_the_first_case_whatever_its_status(acme):
    first = acme.add(key="K", data={"a": 1, "b": 2})
    acme.settle(acme.start(), data={"a": 5})

    assert acme.post(CASES, {"title": "Again", "key": "K", "data": {"b": 2, "a": 1}})["cases"] == [
        {"id": first, "created": False}
    ]
    assert "case.duplicated" not in acme.history(first)
    assert acme.add("follow-ups", key="K") != first


def test_a_duplicate_with_other_data_is_reported_and_noted_once(acme):
    cases = [{"title": "t", "key": "K", "data": {"amount": amount}} for amount in (1, 2, 2)]

    first, *duplicates = acme.post(CASES, {"cases": cases})["cases"]
    acme.add(key="K", data={"amount": 2})

    assert duplicates == [{"id": first["id"], "created": False, "data_differs": True}] * 2
    assert acme.case(first["id"])["data"] == {"amount": 1}
    assert [event["detail"] for event in acme.timeline(first["id"])[1:]] == [{"title": "t", "data": {"amount": 2}}]


def test_twenty_adds_at_once_with_one_key_make_one_case(acme):
    replies = at_once(
        *[lambda n=n: acme.post(CASES, {"title": "t", "key": "K", "data": {"n": n}})["cases"][0] for n in range(20)]
    )

    assert len({reply["id"] for reply in replies}) == 1
    assert sum(reply["created"] for reply in replies) == 1
    assert [event["seq"] for event in acme.timeline(replies[0]["id"])] == list(range(1, 21))


def test_batches_with_keys_in_opposite_orders_both_succeed(acme):
    cases = [{"title": "t", "key": f"K{n}"} for n in range(500)]

    one, other = at_once(*[lambda c=c: acme.post(CASES, {"cases": c})["cases"] for c in (cases, cases[::-1])])

    assert [case["id"] for case in one] == [case["id"] for case in reversed(other)]
    assert acme.counts() == {"pending": 500}


def test_a_key_stays_used_after_its_case_is_gone(acme):
    first = acme.add(key="K")
    CaseKey.objects.update(case_id=(gone := first[:-12] + "0" * 12))

    assert acme.post(CASES, {"title": "t", "key": "K", "data": {"a": 1}})["cases"] == [
        {"id": gone, "created": False, "data_differs": True}
    ]
