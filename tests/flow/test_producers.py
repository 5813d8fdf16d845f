import json

import pytest

from agents.engine.producing import producer_is_busy
from agents.engine.sweeping import expire_leases
from agents.inputs import failed_inputs_for
from agents.models import Agent
from core.errors import Forbidden
from queues.models import Queue
from tests.support.database import assert_counts_match_rows, let_pass, pretend_up_for
from tests.support.producers import dispatch, invoices, start
from tests.support.waiting import at_once

RULES = {
    "kind": "rules",
    "rules": [
        {"when": "input.source.kind != 'schedule'", "fail": {"reason": "Who sent this?", "cause": "manual_review"}},
        {
            "add": [{"queue": "tickets", "for_each": "{{ data.rows }}", "title": "Invoice", "key": "{{ row.key }}"}],
            "complete": {},
        },
    ],
}


def set_up(tenant, queue=None, **finder):
    agents = {
        "finder": {"kind": "worker", "adds_to": ["tickets"]} | finder,
        "helpdesk": {"kind": "worker", "consumes": ["tickets"], "concurrency": 1000},
    }
    tenant.apply(json.dumps({"queues": {"tickets": queue or {}}, "agents": agents}))


def run_with(tenant, cases):
    start(tenant)
    run = tenant.start("finder")
    return run, tenant.post(f"/runs/{run}/cases", {"cases": cases})


def the_request(tenant):
    [request] = tenant.get("/requests", status="open")["results"]
    return request


def test_a_producer_run_has_an_input_and_no_case(acme):
    set_up(acme)
    given = start(acme, data={"day": "Monday"}, key="tick-1", correlation_id="mail-1")
    assert start(acme, key="tick-1") == given
    assert producer_is_busy(finder := Agent.objects.get(slug="finder"))

    [run] = acme.claim("finder", limit=5)
    assert acme.settle(run["id"], "handover", to="helpdesk", status=400)["code"] == "no_case"
    acme.settle(run["id"], add=invoices(1))

    assert (run["case"], run["input"]["data"], run["input"]["source"]) == (
        None,
        {"day": "Monday"},
        {"kind": "schedule"},
    )
    assert (acme.get(f"/runs/{run['id']}")["case"], producer_is_busy(finder)) == (None, False)
    [child] = acme.get("/queues/tickets/cases")["results"]
    assert (child["parent"], child["input"], child["correlation_id"]) == (None, given, "mail-1")
    assert [queue["slug"] for queue in acme.get("/queues")["results"]] == ["tickets"]
    assert acme.get(f"/inputs/{given}")["added"] == {"pending": 1}
    assert [acme.history(given)[place] for place in (0, -1)] == ["input.received", "input.completed"]


def test_an_input_is_as_visible_as_its_agent(acme, outsider):
    set_up(acme)
    given, operator, viewer = start(acme), acme.teammate("operator"), acme.teammate("viewer")
    acme.settle(acme.start("finder"), "fail", reason="Down")
    with pytest.raises(Forbidden):
        start(viewer)
    for action in ("retry", "dismiss"):
        viewer.post(f"/inputs/{given}/{action}", status=403)
    assert len(viewer.get("/inputs")["results"]) == 1

    Agent.objects.filter(slug="finder").update(restricted=True)

    for stranger in (operator, outsider):
        assert stranger.get("/inputs")["results"] == stranger.get("/events")["results"] == []
        for path in (f"/inputs/{given}", f"/cases/{given}", f"/cases/{given}/timeline"):
            stranger.get(path, status=404)


def test_the_cap_leaves_cases_over_for_the_next_run_and_says_so(acme):
    set_up(acme, max_cases_per_run=3)
    run, _ = run_with(acme, invoices(2))

    reply = acme.post(f"/runs/{run}/cases", {"cases": [*invoices(5), *invoices(1, first=4)]})

    outcomes = [(case["created"], case.get("left_over", False)) for case in reply["cases"]]
    assert outcomes == [(False, False)] * 2 + [(True, False)] + [(False, True)] * 3
    given = acme.settle(run)["id"]
    [noted] = [event["detail"] for event in acme.timeline(given) if event["type"] == "run.left_over"]
    assert (noted["left_over"], noted["titles"][0], acme.counts()) == (3, "Invoice 3", {"pending": 3})
    assert "left_over" not in run_with(acme, invoices(5))[1]
    assert acme.counts() == {"pending": 5}
    Queue.objects.update(restricted=True)
    acme.teammate("operator").get(f"/cases/{given}/timeline", status=404)


def test_with_200_nobody_is_asked_but_none_starts_before_the_run_ends(acme):
    set_up(acme, ask_if_more_than=200)
    run, _ = run_with(acme, invoices(150))
    assert acme.claim() == []

    assert acme.settle(run, add=invoices(100, first=100))["status"] == "completed"

    assert (acme.get("/requests")["results"], len(acme.claim(limit=1000))) == ([], 200)
    assert_counts_match_rows()


def test_with_201_none_starts_until_the_owner_of_the_queue_approves(acme):
    owner = acme.teammate("operator")
    set_up(acme, {"owner": owner.user.email}, ask_if_more_than=200)
    run, _ = run_with(acme, invoices(200))

    first = acme.settle(run, add=invoices(1, first=200), note="All due")

    assert (first["status"], acme.claim()) == ("needs_input", [])
    assert acme.settle(run, add=invoices(1, first=200), note="All due") == first
    [request] = owner.get("/requests", mine="true")["results"]
    assert (request["case"], request["queue"], request["arguments"]["cases"]) == (None, "tickets", 201)
    owner.answer(request, "approve", arguments={"cases": 5}, status=400)
    owner.answer(request, "approve")
    assert (len(acme.claim(limit=1000)), acme.claim("finder")) == (201, [])
    assert acme.timeline(first["id"])[-1]["detail"] == {"note": "All due"}
    assert acme.settle(run, add=invoices(1, first=200), note="All due") == first
    assert_counts_match_rows()


def lose(tenant, run):
    let_pass("2m")
    pretend_up_for("1h")
    expire_leases()


def reject(tenant, run):
    tenant.settle(run)
    tenant.answer(the_request(tenant), "reject", comment="Wrong month")


def cancel_while_asking(tenant, run):
    tenant.post(f"/cases/{tenant.settle(run)['id']}/cancel")


def fail(tenant, run):
    tenant.settle(run, "fail", reason="Down")


def stop(tenant, run):
    tenant.post(f"/runs/{run}/stop")


@pytest.mark.parametrize("end", [reject, cancel_while_asking, fail, stop, lose])
def test_a_run_that_is_rejected_or_does_not_finish_releases_none_and_burns_no_key(acme, end):
    set_up(acme, ask_if_more_than=2)
    run, added = run_with(acme, invoices(3))
    acme.post("/queues/tickets/signals", {"key": "INV-0", "name": "paid"})

    end(acme, run)

    assert (acme.claim(), acme.counts()) == ([], {"canceled": 3})
    assert not producer_is_busy(Agent.objects.get(slug="finder"))
    acme.settle(run_with(acme, invoices(2))[0])
    assert [len(run["signals"]) for run in acme.claim(limit=5)] == [1, 0]
    assert acme.post(f"/cases/{added['cases'][0]['id']}/retry", status=409)["code"] == "key_taken"
    last = acme.post(f"/cases/{added['cases'][2]['id']}/retry")
    assert (last["status"], acme.add(key="INV-2")) == ("pending", last["id"])
    assert_counts_match_rows()


def test_canceling_and_retrying_a_case_does_not_take_it_past_the_approval(acme):
    set_up(acme, ask_if_more_than=1)
    run, added = run_with(acme, invoices(2))
    acme.settle(run)
    case = added["cases"][0]["id"]
    acme.post(f"/cases/{case}/cancel")

    assert (acme.post(f"/cases/{case}/retry")["blocked"], acme.claim()) == ("release", [])

    acme.answer(the_request(acme), "approve")
    assert len(acme.claim(limit=5)) == 2


def test_the_next_run_is_not_told_of_cases_that_were_never_released(acme):
    set_up(acme, ask_if_more_than=5)
    given = acme.settle(run_with(acme, invoices(2))[0], "fail", reason="Down")["id"]

    assert acme.post(f"/inputs/{given}/retry")["added"] == {"canceled": 2}

    assert [(run["children"], run["child_counts"]) for run in acme.claim("finder")] == [([], {})]


def test_cases_added_with_a_failing_ending_are_not_released(acme):
    set_up(acme, ask_if_more_than=5)
    start(acme)

    acme.settle(acme.start("finder"), "fail", reason="Down", add=invoices(1))

    assert acme.counts() == {"canceled": 1}
    assert run_with(acme, invoices(1))[1]["cases"][0]["created"]


def test_approving_and_rejecting_at_once_decides_for_all_cases_alike(acme):
    set_up(acme, ask_if_more_than=1)
    acme.settle(run_with(acme, invoices(4))[0])
    path = f"/requests/{the_request(acme)['id']}/answer"

    replies = at_once(*(lambda d=d: acme.http.post(path, json={"decision": d}) for d in ("approve", "reject")))

    assert sorted(reply.status_code for reply in replies) == [200, 409]
    assert acme.counts() == {"pending" if replies[0].is_success else "canceled": 4}


def test_rules_produce_and_two_people_can_be_required(acme):
    set_up(acme, **RULES, ask_if_more_than=2, asks={"approvals": 2})
    given = start(acme, data={"rows": invoices(3)})
    dispatch()
    acme.answer(request := the_request(acme), "approve")
    assert acme.claim() == []

    acme.teammate("operator").answer(request, "approve")

    assert (len(acme.claim(limit=5)), acme.get(f"/inputs/{given}")["status"]) == (3, "completed")


def test_a_consumer_s_handover_waits_for_the_approval_of_what_it_added(acme):
    acme.apply("""
        queues: {tickets: {}, parts: {}}
        agents:
          helpdesk: {kind: worker, consumes: [tickets], adds_to: [parts], hands_over_to: [expert], ask_if_more_than: 0}
          expert: {kind: worker}
    """)
    case = acme.add()
    acme.settle(acme.start(), "handover", to="expert", add=invoices(1))
    assert acme.claim("expert") == []

    acme.answer(acme.open_request(case), "approve")

    assert (acme.claim("expert")[0]["case"]["id"], acme.claim()) == (case, [])


def test_a_failed_run_waits_for_the_queue_s_owner_to_run_it_again_or_dismiss_it(acme):
    owner = acme.teammate("operator")
    set_up(acme, {"owner": owner.user.email})
    given = start(acme, data={"from": "a@b.example"})
    acme.settle(acme.start("finder"), "fail", reason="Not an order", cause="manual_review")
    assert [failed_inputs_for(each.actor).count() for each in (owner, acme)] == [1, 0]
    [listed] = owner.get("/inputs", status="failed", agent="finder")["results"]
    assert (listed["cause"], listed["data"]) == ("manual_review", {"from": "a@b.example"})

    assert owner.post(f"/inputs/{given}/retry")["status"] == "pending"
    owner.post(f"/inputs/{given}/dismiss", status=409)
    acme.settle(acme.start("finder"), "fail", reason="Still not")

    assert owner.post(f"/inputs/{given}/dismiss")["status"] == "canceled"
    assert not failed_inputs_for(owner.actor).exists()


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"adds_to": [], "max_cases_per_run": 5}, "max_cases_per_run"),
        ({"max_cases_per_run": 5, "ask_if_more_than": 5}, "ask_if_more_than"),
        ({"rate_limit": {"runs": 1, "per": "0s"}}, "rate_limit.per"),
    ],
)
def test_settings_that_could_never_work_are_refused(acme, settings, field):
    with pytest.raises(AssertionError, match=f"400.*agents.finder.{field}"):
        set_up(acme, **settings)
