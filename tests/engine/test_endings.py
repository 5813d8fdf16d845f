from datetime import datetime, timedelta

import pytest

from agents.engine import sweeping
from agents.engine.settling import settle_one
from agents.engine.state import Hold
from agents.models import Run
from agents.runner.tool_calls import outage
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.waiting import at_once

time = datetime.fromisoformat


@pytest.fixture
def case(acme):
    acme.apply()
    yield acme.add(data={"amount": 20})
    assert_counts_match_rows()


def come_back(after="1w"):
    let_pass(after)
    sweeping.wake_due_cases()


def test_a_case_goes_from_pending_to_completed_and_its_timeline_says_so(acme, case):
    assert acme.case(case)["agent"] is None
    run = acme.start()
    assert acme.counts() == {"in_progress": 1}

    settled = acme.settle(run, data={"ticket": "T-1"}, note="Done")

    assert (settled["status"], settled["data"]) == ("completed", {"amount": 20, "ticket": "T-1"})
    assert settled == acme.case(case)
    events = acme.timeline(case)
    assert [(event["seq"], event["type"], event["agent"], event["run"]) for event in events] == [
        (1, "case.created", None, None),
        (2, "run.started", "helpdesk", run),
        (3, "case.updated", "helpdesk", run),
        (4, "case.completed", "helpdesk", run),
    ]
    assert events[2]["detail"] == {"changes": {"ticket": {"after": "T-1"}}}
    assert len({event["id"] for event in events}) == 4
    assert acme.counts() == {"completed": 1}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"ending": "fail"}, "reason"),
        ({"ending": "fail", "reason": "  "}, "reason"),
        ({"ending": "postpone"}, "until"),
        ({"ending": "postpone", "until": "soon"}, "until"),
        ({"ending": "postpone", "until": 60}, "until"),
        ({"ending": "postpone", "until": "2030-01-01T09:00"}, "until"),
        ({"ending": "postpone", "until": "999999999w"}, "until"),
        ({"ending": "handover"}, "to"),
        ({"ending": "handover", "to": "helpdesk", "data": {"lost": 1}}, "to"),
        ({"ending": "complete", "to": "expert"}, "to"),
        ({"ending": "complete", "until": "1h"}, "until"),
        ({"ending": "complete", "data": {"a": 1}, "unset": ["a"]}, "unset"),
        ({"ending": "complete", "add": [{"queue": "tickets", "title": "Loop"}]}, "add[0].queue"),
        ({"ending": "done"}, "ending"),
        ({}, "ending"),
    ],
)
def test_a_bad_ending_names_its_field_and_leaves_the_run_open(acme, case, body, field):
    run = acme.start()

    assert list(acme.post(f"/runs/{run}/settle", body, status=400)["errors"]) == [field]
    assert acme.history(case) == ["case.created", "run.started"]
    assert acme.settle(run)["status"] == "completed"


def test_a_second_different_ending_is_refused(acme, case):
    run = acme.start()
    acme.settle(run, "handover", to="expert")

    assert acme.settle(run, "complete", status=409)["code"] == "already_settled"
    assert (acme.case(case)["status"], acme.case(case)["agent"]) == ("pending", "expert")


def test_of_two_endings_at_once_exactly_one_wins(acme, case):
    acme.add_many(9)
    for run in acme.claim(limit=10):
        path = f"/runs/{run['id']}/settle"
        replies = at_once(
            lambda path=path: acme.http.post(path, json={"ending": "complete"}),
            lambda path=path: acme.http.post(path, json={"ending": "fail", "reason": "No"}),
        )
        assert sorted(reply.status_code for reply in replies) == [200, 409]
        assert len(acme.timeline(run["case"]["id"])) == 3


def test_the_same_settle_gets_the_same_answer_after_the_case_has_moved_on(acme, case):
    run = acme.start()
    ending = {"to": "expert", "data": {"seen": True}, "add": [{"title": "Child"}]}
    first = acme.settle(run, "handover", **ending)
    acme.settle(acme.start("expert"), data={"amount": 0, "extra": 1}, unset=["seen"])

    assert acme.settle(run, "handover", **ending) == first
    assert acme.counts("follow-ups") == {"pending": 1}


def test_a_short_postpone_is_rounded_up_and_shows_both_times(acme, case):
    settled = acme.settle(acme.start(), "postpone", until="30s", reason="Waiting for a reply")

    assert time(settled["postponed_until"]) - time(settled["requested_until"]) == timedelta(seconds=270)
    assert acme.timeline(case)[-1]["detail"] == {
        "until": settled["postponed_until"],
        "requested_until": settled["requested_until"],
        "reason": "Waiting for a reply",
    }
    come_back("4m")
    assert acme.claim() == []
    come_back("1m")
    assert len(acme.claim()) == 1


def test_a_postpone_to_a_time_keeps_that_time(acme, case):
    settled = acme.settle(acme.start(), "postpone", until="2090-06-01T09:00:00+02:00")

    assert settled["postponed_until"] == settled["requested_until"] == "2090-06-01T07:00:00Z"


def test_the_postpone_minimum_can_be_zero(acme, case):
    acme.set_postpone_minimum("0s")
    acme.settle(acme.start(), "postpone", until="0s")
    sweeping.wake_due_cases()

    assert acme.case(case)["status"] == "pending"


def test_markers_and_notes_survive_a_postpone_a_handover_and_a_failure(acme, case):
    acme.settle(acme.start(), "postpone", until="3d", data={"reminder_sent": True}, note="Reminded")
    come_back()
    acme.settle(acme.start(), "handover", to="expert", note="Too hard")
    acme.settle(acme.start("expert"), "fail", reason="No account")
    acme.post(f"/cases/{case}/retry")

    [run] = acme.claim("expert")
    assert run["case"]["data"] == {"amount": 20, "reminder_sent": True}
    assert [(note["by"], note["text"]) for note in run["notes"]] == [
        ("helpdesk", "Reminded"),
        ("helpdesk", "Too hard"),
        ("expert", "No account"),
    ]


def test_past_the_postpone_cap_a_case_fails_and_a_retry_resets_the_count(acme, case):
    acme.apply("queues: {tickets: {max_postpones: 2}}")
    for _ in range(2):
        for expected in ("postponed", "postponed", "failed"):
            settled = acme.settle(acme.start(), "postpone", until="1h", data={"postpones": 0})
            assert settled["status"] == expected
            come_back()
        assert settled["cause"] == "postpone_limit"
        assert "2 postpones" in settled["reason"]
        acme.post(f"/cases/{case}/retry")


def test_past_the_handover_cap_a_case_fails(acme, case):
    acme.apply("queues: {tickets: {max_handovers: 2}}")
    acme.settle(acme.start(), "handover", to="expert")
    acme.settle(acme.start("expert"), "handover", to="helpdesk")

    settled = acme.settle(acme.start(), "handover", to="expert")

    assert (settled["status"], settled["cause"], settled["agent"]) == ("failed", "handover_limit", "helpdesk")


def test_a_handover_target_needs_no_trigger_and_keeps_a_case_that_it_postpones(acme, case):
    acme.settle(acme.start(), "handover", to="expert")
    assert acme.claim("helpdesk") == []
    acme.settle(acme.start("expert"), "postpone", until="1h")
    come_back()

    assert acme.claim("helpdesk") == []
    assert acme.claim("expert")[0]["case"]["queue"] == "tickets"


def test_a_shared_step_may_hand_back_only_to_the_sender_of_that_case(acme, case):
    acme.apply("""
        agents:
          sales: {kind: worker, hands_over_to: [expert]}
          expert: {kind: worker, hands_over_to: [legal]}
          legal: {kind: worker}
    """)
    acme.settle(acme.start(), "handover", to="expert")
    acme.settle(acme.start("expert"), "handover", to="legal")
    acme.settle(acme.start("legal"), "handover", to="expert")
    run = acme.start("expert")

    assert acme.settle(run, "handover", to="sales", status=400)["code"] == "target_not_allowed"
    assert acme.settle(run, "handover", to="helpdesk")["agent"] == "helpdesk"


def test_one_refusal_in_a_batch_spoils_no_other_ending(acme, case):
    acme.add_many(3)
    good, bad, forbidden, twice = (run["id"] for run in acme.claim(limit=4))
    runs = [
        {"id": good, "ending": "complete"},
        {"id": bad, "ending": "fail"},
        {"id": forbidden, "ending": "handover", "to": "nobody"},
        {"id": twice, "ending": "fail", "reason": "First"},
        {"id": twice, "ending": "complete"},
        {"id": case, "ending": "complete"},
    ]

    results = acme.post("/runs/settle", {"runs": runs})["results"]

    assert [result["status"] for result in results] == [200, 400, 400, 200, 409, 404]
    assert list(results[1]["error"]["errors"]) == ["runs[1].reason"]
    assert acme.counts() == {"completed": 1, "failed": 1, "in_progress": 2}


def test_unstorable_text_mid_run_is_replaced_and_the_case_still_ends(acme, case):
    body = rb'{"ending": "fail", "reason": "bad\u0000byte \ud800 \ud83d\ude00", "data": {"k\u0000": "\\u0000"}}'

    settled = acme.post(f"/runs/{acme.start()}/settle", content=body)

    assert settled["reason"] == "bad\ufffdbyte \ufffd 😀"
    assert settled["data"]["k\ufffd"] == "\\u0000"


def test_a_very_long_reason_is_clipped_and_the_case_still_ends(acme, case):
    settled = acme.settle(acme.start(), "fail", reason="trace " * 10_000)

    assert (settled["status"], len(settled["reason"]), settled["reason"][-1]) == ("failed", 10_000, "…")


def test_outages_in_a_row_wait_ever_longer_and_in_the_end_fail_the_case(acme, case):
    waits = []
    while acme.case(case)["status"] == "pending":
        state = settle_one(outage(Hold.of(Run.objects.get(id=acme.start())), "The bank is down.", None))
        if state.postponed_until:
            waits.append((state.postponed_until - state.updated_at) // timedelta(minutes=1))
        come_back()

    assert waits == [5, 5, 5, 8, 16, 32, 64, 128, 256, *[360] * 11]
    assert (state.cause, state.postpones) == ("connection", 0)
