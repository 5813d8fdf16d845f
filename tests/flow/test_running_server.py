"""Waiting, producing and flow control with real processes, and a scripted model."""

import json
from collections import Counter
from datetime import timedelta
from threading import Lock

from agents.models import Run
from tests.support.producers import invoices, start
from tests.support.scripted_model import call
from tests.support.waiting import at_once, eventually, in_background

MODEL = """
queues: {tickets: {}, parts: {max_backlog: 2}}
agents:
  finder: {kind: model, connection: main, consumes: [tickets], adds_to: [parts], procedure: Do it., %s}
  fitter: {kind: worker, consumes: [parts]}
"""


def test_a_model_waits_for_its_children_and_is_told_their_results(live, model):
    model.connect(live)
    live.apply(MODEL % "")
    wait = call("postpone_case", until="3wd", wake_on_children=True, wake_on_signals=["stop"])
    model.says(call("add_cases", cases=invoices(3)), call("add_cases", cases=invoices(1)), wait)
    case = live.wait_for(live.add(), "postponed")
    assert "Add at most 2 at a time" in model.heard[1].results[0]["error"]
    assert case["wake_on"] == {"signals": ["stop"], "children": True}
    model.says(call("complete_case"))
    live.post(f"/cases/{case['id']}/signals", {"name": "hurry"})

    live.settle(live.start("fitter"), data={"price": 5})

    assert live.wait_for(case["id"])["status"] == "completed"
    told = model.heard[-1].case
    assert (told["woken_by"], told["children"][0]["data"]) == ("children", {"price": 5})
    assert told["signals"][0]["name"] == "hurry"


def test_a_model_produces_within_its_cap_and_threshold_and_can_flag_its_input(live, model):
    model.connect(live)
    live.apply(MODEL % "max_cases_per_run: 2, ask_if_more_than: 1")
    model.says(call("add_cases", cases=invoices(3)), call("complete_case"))
    given = start(live, data={"message": "Find them"})

    request = live.open_request(given)

    assert model.heard[0].case["started_by"] == {"kind": "schedule"}
    assert (model.heard[1].results[0]["result"]["left_over"], live.claim("fitter")) == (1, [])
    waiting = in_background(lambda: live.claim("fitter", limit=5, wait="60s"))
    live.answer(request, "approve")
    assert (len(waiting.result()), len(model.heard)) == (2, 2)
    model.says(call("fail_case", reason="Unclear", cause="manual_review"))
    assert live.wait_for(start(live))["cause"] == "manual_review"


def test_a_waiting_claim_gets_its_case_when_the_rate_limit_opens(live):
    agent = {"kind": "worker", "consumes": ["tickets"], "rate_limit": {"runs": 1, "per": "1s"}}
    live.apply(json.dumps({"queues": {"tickets": {}}, "agents": {"helpdesk": agent}}))
    live.add_many(2)

    assert [len(live.claim(limit=2, wait="60s")) for _ in range(2)] == [1, 1]

    first, second = sorted(Run.objects.values_list("started_at", flat=True))
    assert second - first >= timedelta(seconds=1)


def test_workers_of_two_agents_never_hold_two_cases_of_one_customer(live):
    live.apply()
    live.apply("queues: {tickets: {one_at_a_time_by: customer}}")
    live.post("/queues/tickets/cases", {"cases": [{"title": "A", "data": {"customer": n % 3}} for n in range(24)]})
    in_hand, done, most, lock = Counter(), [], [], Lock()

    def work(agent):
        for run in live.claim(agent, limit=2, wait="1s"):
            customer = run["case"]["data"]["customer"]
            with lock:
                in_hand[customer] += 1 if agent == "helpdesk" else -1
                most.append(in_hand[customer])
            if agent == "helpdesk":
                live.settle(run["id"], "handover", to="expert")
            else:
                done.append(live.settle(run["id"]))
        return len(done) == 24

    at_once(*(lambda agent=agent: eventually(lambda: work(agent), 90) for agent in ["helpdesk", "expert"] * 3))

    assert (max(most), live.counts()) == (1, {"completed": 24})
