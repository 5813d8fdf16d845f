import json
from datetime import timedelta

import pytest
from django.db import transaction

from agents.engine import claiming, throttling
from agents.engine.amending import Edit, edit_case
from agents.engine.sweeping import wake_due_cases
from agents.models import Agent, Run
from agents.specs import Kind
from queues.models import Case
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.producers import dispatch
from tests.support.waiting import at_once, eventually, in_background, someone_waits_for_a_lock


def by_customer(tenant, field="customer"):
    tenant.apply(json.dumps({"queues": {"tickets": {"one_at_a_time_by": field}}}))


def add_for(tenant, *customers, **fields):
    return [tenant.add(data={"customer": customer}, **fields) for customer in customers]


def claimed(tenant, agent="helpdesk"):
    return {run["case"]["id"]: run["id"] for run in tenant.claim(agent, limit=10)}


@pytest.fixture(autouse=True)
def _process(acme):
    acme.apply()


def test_a_paused_queue_takes_cases_and_lets_runs_finish_but_starts_none(acme, outsider):
    acme.add_many(2)
    run = acme.start()
    acme.teammate("viewer").post("/queues/tickets/pause", status=403)
    outsider.post("/queues/tickets/pause", status=404)

    assert acme.post("/queues/tickets/pause", {"reason": "Audit"})["paused_reason"] == "Audit"
    acme.settle(run, "handover", to="expert")
    acme.add()

    assert acme.claim() == acme.claim("expert") == []
    assert acme.post("/queues/tickets/resume")["paused"] is False
    assert (len(claimed(acme)), len(claimed(acme, "expert"))) == (2, 1)


def test_pausing_waits_for_a_claim_that_is_under_way(acme):
    acme.add_many(2)
    with transaction.atomic():
        claiming.claim(agent_id=Agent.objects.get(slug="helpdesk").id, kinds=[Kind.WORKER], limit=1)
        pausing = in_background(lambda: acme.post("/queues/tickets/pause"))
        eventually(someone_waits_for_a_lock)
    pausing.result()

    assert acme.claim() == []


def test_a_rate_limit_holds_for_every_window_however_many_claim(acme):
    acme.apply(
        "agents: {helpdesk: {kind: worker, consumes: [tickets], concurrency: 99, rate_limit: {runs: 5, per: 1h}}}"
    )
    acme.add_many(20)
    started = [len(acme.claim(limit=2))]

    for wait in ("40m", "10m", "15m", "40m", "2h"):
        let_pass(wait)
        started.append(sum(map(len, at_once(*[lambda: acme.claim(limit=2)] * 4))))

    assert started == [2, 3, 0, 2, 3, 5]
    times = sorted(Run.objects.values_list("started_at", flat=True))
    assert all(later - earlier >= timedelta(hours=1) for earlier, later in zip(times, times[5:], strict=False))


def test_whoever_waits_to_claim_is_told_when_the_rate_limit_opens(acme, monkeypatch):
    told = []
    monkeypatch.setattr(throttling, "announce_lanes", told.extend)
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], rate_limit: {runs: 1, per: 1s}}}")
    acme.add_many(2)
    acme.start()

    eventually(lambda: Agent.objects.get(slug="helpdesk").id in told)

    assert len(eventually(acme.claim)) == 1


def test_rules_wait_for_their_rate_limit_and_drop_nothing(acme):
    agent = {"kind": "rules", "consumes": ["tickets"], "rules": [{"complete": {}}]}
    acme.apply(json.dumps({"agents": {"helpdesk": agent | {"rate_limit": {"runs": 70, "per": "1h"}}}}))
    acme.add_many(100)
    at_once(dispatch, dispatch)
    assert acme.counts() == {"completed": 70, "pending": 30}

    let_pass("1h")
    dispatch()

    assert acme.counts() == {"completed": 100}


def test_5000_blocked_cases_leave_the_claim_index_and_the_next_claim_is_another_customer_s(acme):
    by_customer(acme)
    add_for(acme, "A")
    running = acme.start()
    second, *_ = acme.add_many(5_000, data={"customer": "A"})
    [other] = add_for(acme, "B")

    assert [run["case"]["id"] for run in acme.claim()] == [other]
    assert not Case.objects.filter(lane__isnull=False).exists()
    assert acme.case(second)["blocked"] == "turn"
    acme.settle(running)
    assert list(claimed(acme)) == [second]
    assert_counts_match_rows()


def test_a_turn_is_held_through_requests_and_handovers_and_given_up_by_a_postpone(acme):
    by_customer(acme)
    first, second = add_for(acme, 42, "42")
    request = acme.post(f"/runs/{claimed(acme)[first]}/requests", {"title": "Sure?"})
    assert claimed(acme) == {}
    acme.answer(request, answer="Yes")
    [run] = claimed(acme).values()
    acme.settle(run, "handover", to="expert", data={"seen": True})
    assert claimed(acme) == {}

    acme.settle(acme.start("expert"), "postpone", until="1h")

    run = claimed(acme)[second]
    let_pass("1h")
    wake_due_cases()
    assert claimed(acme, "expert") == {}
    acme.settle(run)
    assert list(claimed(acme, "expert")) == [first]


def test_turns_go_by_priority_then_age_and_survive_cancels(acme):
    by_customer(acme)
    first, second, third, fourth = add_for(acme, *"AAAA")
    run = claimed(acme)[first]
    [urgent] = add_for(acme, "A", priority="high")
    acme.settle(run)

    [(case, run)] = claimed(acme).items()
    assert case == urgent
    acme.post(f"/cases/{third}/cancel")
    acme.settle(run)
    acme.post(f"/cases/{second}/cancel")

    assert list(claimed(acme)) == [fourth]


def test_cases_without_the_field_wait_for_nobody(acme):
    by_customer(acme)
    acme.add_many(2)
    add_for(acme, None, None)

    assert len(claimed(acme)) == 4


@pytest.mark.parametrize("noticed_by", [wake_due_cases, lambda: None])
def test_the_field_can_be_set_and_removed_while_cases_are_under_way(acme, noticed_by):
    add_for(acme, *"AAA")
    acme.start()
    by_customer(acme)
    noticed_by()
    assert claimed(acme) == {}

    by_customer(acme, None)
    noticed_by()

    assert len(claimed(acme)) == 2


def test_two_dispatchers_never_overlap_on_a_customer(acme):
    acme.apply("""
        queues: {tickets: {one_at_a_time_by: customer}}
        agents:
          helpdesk: {kind: rules, consumes: [tickets], hands_over_to: [second], rules: [handover: {to: second}]}
          second: {kind: rules, rules: [complete: {}]}
    """)
    cases = [{"title": "A", "data": {"customer": n % 7}} for n in range(140)]
    ids = [case["id"] for case in acme.post("/queues/tickets/cases", {"cases": cases})["cases"]]

    at_once(dispatch, dispatch, dispatch)
    dispatch()

    assert acme.counts() == {"completed": 140}
    for customer in range(7):
        runs = Run.objects.filter(case_id__in=ids[customer::7]).order_by("id").values_list("case_id", flat=True)
        assert list(map(str, runs)) == [case for case in ids[customer::7] for _ in range(2)]


def edit(tenant, case, **data):
    edit_case(actor=tenant.actor, case=Case.objects.get(id=case), edit=Edit(data=data))


def test_a_waiting_case_whose_value_is_corrected_moves_to_the_other_line(acme):
    by_customer(acme)
    first, second, third, other = add_for(acme, *"AAAB")
    runs = claimed(acme)
    edit(acme, third, customer="C")
    assert list(claimed(acme)) == [third]

    acme.settle(runs[first])
    edit(acme, second, customer="B")

    assert claimed(acme) == {}
    acme.settle(runs[other])
    assert list(claimed(acme)) == [second]


def test_a_value_that_a_run_finds_counts_from_its_handover(acme):
    by_customer(acme)
    first, second = acme.add_many(2)
    for run in claimed(acme).values():
        acme.settle(run, "handover", to="expert", data={"customer": 42})

    [(case, run)] = claimed(acme, "expert").items()
    acme.settle(run)

    assert (case, list(claimed(acme, "expert"))) == (first, [second])
