import pytest
from django.db import transaction

from agents import workers
from agents.engine import sweeping
from agents.engine.losing import expire
from agents.models import Agent
from core import pulses
from queues.models import Case
from tests.support.database import assert_counts_match_rows, let_pass, pretend_up_for
from tests.support.waiting import at_once, eventually, in_background, someone_waits_for_a_lock


@pytest.fixture(autouse=True)
def _helpdesk(acme):
    acme.apply()
    pretend_up_for("1h")
    yield
    assert_counts_match_rows()


def sweep_after(duration):
    let_pass(duration)
    sweeping.expire_leases()
    sweeping.wake_due_cases()


def titles(runs):
    return [run["case"]["title"] for run in runs]


def test_cases_are_claimed_by_priority_then_age(acme):
    for title, priority in [("low", "low"), ("first", "normal"), ("urgent", "high"), ("second", "normal")]:
        acme.add(title=title, priority=priority)

    assert titles(acme.claim(limit=2) + acme.claim(limit=5)) == ["urgent", "first", "second", "low"]


def test_a_case_that_comes_back_goes_ahead_of_newer_ones(acme):
    acme.add(title="old")
    acme.settle(acme.start(), "postpone", until="1h")
    acme.add(title="new")
    acme.add(title="urgent", priority="high")
    sweep_after("1h")

    assert [titles(acme.claim()) for _ in range(3)] == [["urgent"], ["old"], ["new"]]


def test_at_the_limit_cases_wait_as_pending_until_a_slot_is_free(acme):
    acme.add_many(12)
    runs = acme.claim(limit=100)

    assert (len(runs), acme.claim(), acme.counts()) == (10, [], {"pending": 2, "in_progress": 10})
    acme.settle(runs[0]["id"])
    assert len(acme.claim(limit=100)) == 1


def test_a_claim_that_waited_for_another_sees_the_slot_that_it_took(acme):
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], concurrency: 1}}")
    acme.add_many(2)
    agent = Agent.objects.get(slug="helpdesk")

    with transaction.atomic():
        assert len(workers.claim_runs(actor=acme.actor, agent=agent, limit=1)) == 1
        second = in_background(acme.claim)
        eventually(someone_waits_for_a_lock)

    assert second.result() == []


def test_claims_at_once_never_share_a_case(acme):
    acme.add_many(30)

    runs = [run for runs in at_once(*[lambda: acme.claim(limit=3)] * 8) for run in runs]

    assert len(runs) == len({run["case"]["id"] for run in runs}) == 10


def test_lowering_the_limit_holds_new_runs_back_until_enough_have_ended(acme):
    acme.add_many(5)
    first, second = acme.claim(limit=2)
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], concurrency: 1}}")

    acme.settle(first["id"])
    assert acme.claim() == []
    acme.settle(second["id"])
    assert len(acme.claim(limit=5)) == 1


def test_a_run_names_its_revision_and_keeps_it(acme):
    acme.add_many(2)
    old = acme.start()
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets]}}")
    new = acme.start()

    assert [acme.get(f"/runs/{run}")["revision"] for run in (old, new)] == [1, 2]
    assert acme.settle(old, "handover", to="expert")["agent"] == "expert"
    assert acme.settle(new, "handover", to="expert", status=400)["code"] == "target_not_allowed"


def test_heartbeats_keep_a_slow_run_alive(acme):
    case = acme.add()
    run = acme.start()
    for _ in range(4):
        sweep_after("45s")
        acme.post(f"/runs/{run}/heartbeat")

    assert acme.settle(run)["status"] == "completed"
    assert acme.history(case).count("run.started") == 1


def test_a_lost_worker_fails_its_case_and_frees_its_slot(acme):
    case, *_ = acme.add_many(11)
    runs = acme.claim(limit=10)
    acme.post(f"/runs/{runs[0]['id']}/update", {"data": {"marker": True}})

    sweep_after("61s")

    found = acme.case(case)
    assert (found["status"], found["cause"], found["data"]["marker"]) == ("failed", "worker_lost", True)
    assert acme.get(f"/runs/{runs[0]['id']}")["status"] == "lost"
    assert len(acme.claim(limit=10)) == 1


def test_a_worker_that_lost_its_lease_is_fenced_and_the_second_runs_result_stands(acme):
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], adds_to: [follow-ups], lease: 2s, retries: 1}}")
    case = acme.add()
    first = acme.start()
    sweep_after("3s")
    second = acme.start()

    late = {"settle": {"ending": "complete"}, "update": {"data": {"by": 1}}, "heartbeat": {}, "cases": {"title": "x"}}
    for action, body in late.items():
        assert acme.post(f"/runs/{first}/{action}", body, status=409)["code"] == "run_over"
    acme.settle(second, data={"by": 2})

    assert acme.case(case)["data"] == {"by": 2}
    assert acme.counts("follow-ups") == {}


def test_retries_run_out_but_postpones_spend_none(acme):
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], retries: 1}}")
    case = acme.add()
    acme.settle(acme.start(), "postpone", until="1h")
    sweep_after("1h")

    for expected in ("pending", "failed"):
        acme.start()
        sweep_after("61s")
        assert acme.case(case)["status"] == expected


def test_a_heartbeat_that_comes_after_the_sweep_has_looked_but_before_it_locks_wins(acme, monkeypatch):
    case = acme.add()
    run = acme.start()
    heartbeats = []

    def expire_after_a_heartbeat(case_ids):
        heartbeats.append(acme.post(f"/runs/{run}/heartbeat"))
        expire(case_ids)

    monkeypatch.setattr(sweeping, "expire", expire_after_a_heartbeat)
    sweep_after("61s")

    assert (len(heartbeats), acme.case(case)["status"]) == (1, "in_progress")


def test_a_case_that_someone_has_locked_holds_up_no_sweep(acme):
    locked, _ = acme.add_many(2)
    for run in acme.claim(limit=2):
        acme.settle(run["id"], "postpone", until="1h")

    with transaction.atomic():
        Case.objects.select_for_update().get(id=locked)
        in_background(lambda: sweep_after("1h")).result()

    assert acme.counts() == {"pending": 1, "postponed": 1}


def test_our_own_outage_expires_no_lease_until_workers_have_had_time_to_reconnect(acme):
    case = acme.add()
    acme.start()

    pretend_up_for("1h", [pulses.Role.DISPATCHER])
    sweep_after("1h")
    assert acme.case(case)["status"] == "in_progress"
    pretend_up_for("59s")
    sweep_after("0s")
    assert acme.case(case)["status"] == "in_progress"
    pretend_up_for("60s")
    sweep_after("0s")
    assert acme.case(case)["cause"] == "worker_lost"


def test_a_sweep_steps_past_a_bad_row(acme, monkeypatch):
    _, bad, *_ = acme.add_many(5)
    acme.claim(limit=5)

    def expire_unless_bad(case_ids):
        assert bad not in map(str, case_ids)
        expire(case_ids)

    monkeypatch.setattr(sweeping, "expire", expire_unless_bad)
    sweep_after("61s")

    assert acme.counts() == {"failed": 4, "in_progress": 1}


def test_a_sweep_wakes_more_cases_than_fit_in_one_batch(acme):
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], concurrency: 1000}}")
    acme.add_many(700)
    runs = [{"id": run["id"], "ending": "postpone", "until": "1h"} for run in acme.claim(limit=1000)]
    acme.post("/runs/settle", {"runs": runs})
    let_pass("1h")

    eventually(lambda: sweeping.wake_due_cases() or acme.counts() == {"pending": 700})


def test_only_worker_agents_are_claimed_through_the_api(acme):
    acme.apply("agents: {auto: {kind: rules, rules: [complete: {}]}}")

    assert acme.post("/agents/auto/claim", status=409)["code"] == "not_a_worker"
