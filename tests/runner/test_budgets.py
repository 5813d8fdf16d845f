import json

import pytest

from tests.support.database import let_pass
from tests.support.scripted_model import call
from tests.support.waiting import eventually

# The scripted model uses 1,000 tokens in and 100 out, so each reply costs 0.03.
PRICES = {"input": 20, "output": 100}


def process(agent=None, **queue):
    model = {"kind": "model", "connection": "main", "procedure": "Go on.", "concurrency": 1} | (agent or {})
    agents = {"first": model | {"consumes": ["tickets"], "hands_over_to": ["second"]}, "second": model}
    return json.dumps({"queues": {"tickets": queue}, "agents": agents})


@pytest.mark.parametrize("cap", [{"max_cost": 0.10}, {"max_tokens": 4_000}])
def test_a_cases_budget_holds_through_handovers_postpones_and_retries(live, model, cap):
    model.connect(live, prices=PRICES)
    live.apply(process(**cap))
    live.set_postpone_minimum("0s")
    endings = [
        call("request_handover", to="second"),
        call("postpone_case", until="0s"),
        call("request_handover", to="first"),
    ]
    model.script = lambda heard: endings[(len(model.heard) - 1) % 3]

    case = live.wait_for(live.add())
    live.post(f"/cases/{case['id']}/retry")

    assert (case["cause"], live.wait_for(case["id"])["cause"], len(model.heard)) == ("budget", "budget", 4)
    assert live.get(f"/cases/{case['id']}/usage") == {"tokens": 4_400, "cost": 0.12}
    assert live.get("/agents/first")["usage"] == {"tokens": 2_200, "cost": 0.06}


def test_a_spent_month_pauses_the_agent_before_its_backlog_fails_and_the_next_month_starts_afresh(live, model):
    model.connect(live, prices=PRICES)
    live.apply(process())
    live.call("PUT", "/budget", {"cost": 0.06})
    live.add_many(7)

    eventually(lambda: live.get("/agents/first")["paused"])

    assert live.counts() == {"completed": 2, "failed": 3, "pending": 2}
    assert live.get("/budget") == {"tokens": None, "cost": 0.06, "used": {"tokens": 2_200, "cost": 0.06}}
    let_pass("32d")
    live.post("/agents/first/resume")
    eventually(lambda: live.counts() == {"completed": 4, "failed": 3})


def test_a_money_cap_on_a_model_with_no_known_price_is_refused_whichever_comes_last(live, model):
    model.connect(live)
    assert "price is unknown" in live.apply(process(max_cost=1), status=400)["detail"]
    live.apply(process(max_tokens=1))
    assert live.call("PUT", "/budget", {"cost": 5}, status=400)["code"] == "price_unknown"

    model.connect(live, prices=PRICES)
    live.apply(process(max_cost=1))

    unpriced = {"kind": "model", "provider": "openai-compatible", "url": model.url, "model": "scripted"}
    assert live.call("PUT", "/connections/main", unpriced, status=400)["code"] == "price_unknown"
    live.apply(process(max_cost=None))
    live.call("PUT", "/connections/main", unpriced)


def test_a_run_is_cut_off_at_its_time_limit_but_waiting_on_people_is_not_counted(live, model):
    model.connect(live)
    live.apply(process({"max_time": "1m"}))
    model.says(call("ask_person", question="Go?"), call("complete_case"))
    case = live.add()
    request = live.open_request(case)
    let_pass("1d")
    live.answer(request, answer="Yes")
    assert live.wait_for(case)["status"] == "completed"

    live.apply(process({"max_time": "1s"}))
    model.says(model.once_released("Too late"))

    assert live.wait_for(live.add())["cause"] == "time_limit"


def test_a_server_that_reports_no_usage_is_still_capped(live, model):
    model.connect(live)
    live.apply(process(max_tokens=100))
    model.reports_usage = False
    model.says(call("list_cases"))

    assert (live.wait_for(live.add())["cause"], len(model.heard)) == ("budget", 1)
