import pytest

from tests.support.database import let_pass
from tests.support.scripted_model import call

PROCEDURE = """
1. Call `claim_case`.
2. If `reminded` is not in the case data, call `update_case` to set it, with the title "Reminded" and the label
   "waiting". Then call `postpone_case` with `postpone_to: "1d"`.
3. Use `list_cases` with `title_search` to look for a follow-up, add one with `add_cases`, and call `complete_case`.
"""


def set_up(live, model, procedure=PROCEDURE, **others):
    model.connect(live)
    chaser = {"kind": "model", "connection": "main", "consumes": ["tickets"], "adds_to": ["follow-ups"]}
    agents = {"chaser": chaser | {"procedure": procedure, "hands_over_to": list(others)}} | others
    live.post("/process", {"queues": {"tickets": {}, "follow-ups": {}}, "agents": agents})


def test_a_procedure_written_for_duvo_runs_unchanged(live, model):
    set_up(live, model)
    model.says(
        call("claim_case"),
        call("update_case", data='{"reminded": 1.50}', title="Reminded", labels=["waiting"]),
        call("postpone_case", postpone_to="1d"),
    )
    case = live.wait_for(live.add(data={"n": 1}, labels=["eu"]), "postponed")

    claimed, tools = model.heard[1].results[0]["result"], model.heard[0].tools
    assert (claimed["id"], claimed["data"]) == (case["id"], {"n": 1})
    assert (case["status"], case["title"], case["labels"]) == ("postponed", "Reminded", ["eu", "waiting"])
    assert '"reminded":1.50' in live.http.get(f"/cases/{case['id']}").text
    assert (tools["postpone_case"]["required"], "until" in tools["postpone_case"]["properties"]) == (
        ["postpone_to"],
        False,
    )

    model.says(
        call("list_cases", queue="tickets", title_search="Reminded", status="claimed"),
        call("add_cases", cases=[{"title": "Chase", "priority": "medium", "data": '{"a": 1}'}]),
        call("complete_case"),
    )
    let_pass("1d")
    assert live.wait_for(case["id"])["status"] == "completed"
    assert [found["id"] for found in model.heard[-1].results[0]["result"]["cases"]] == [case["id"]]
    [child] = live.get("/queues/follow-ups/cases")["results"]
    assert (child["priority"], child["data"]) == ("normal", {"a": 1})


def test_other_procedures_are_offered_none_of_it(live, model):
    set_up(live, model, "Read the title, use update_case, and end the case.")
    model.says(call("postpone_case", until="1d", postpone_to="2d"), call("complete_case"))
    live.wait_for(live.add())

    offered = model.heard[0].tools
    assert ("claim_case" in offered, offered["postpone_case"]["required"]) == (False, ["until"])
    assert "title" not in offered["update_case"]["properties"]
    assert "postpone_to" in model.heard[1].results[0]["error"]


def test_a_run_cannot_relabel_its_way_round_a_later_agents_condition(live, model):
    set_up(live, model, checker={"kind": "worker", "complete_when": "data.title != '' &&\n'checked' in\nlabels"})
    model.says(
        call("update_case", labels=["checked"], data={"a": 1}),
        call("update_case", title="Undone", data={"a": 1}, unset=["a"]),
        call("update_case", title="Renamed"),
        call("complete_case"),
    )
    case = live.wait_for(live.add())

    assert "checker reads this" in model.heard[1].results[0]["error"]
    assert (case["title"], case["labels"], case["data"]) == ("Renamed", [], {})
    assert live.history(case["id"]).count("case.updated") == 1


@pytest.mark.parametrize("priority", ["none", "medium"])
def test_duvos_priorities_are_understood_wherever_one_is_taken(live, priority):
    rule = {"add": [{"queue": "follow-ups", "title": "Next", "priority": priority}], "complete": {}}
    sorter = {"kind": "rules", "consumes": ["tickets"], "adds_to": ["follow-ups"], "rules": [rule]}
    live.post("/process", {"queues": {"tickets": {}, "follow-ups": {}}, "agents": {"sorter": sorter}})
    assert live.wait_for(live.add(priority=priority))["priority"] == "normal"

    urgent = live.add("follow-ups", priority="high")
    assert [case["title"] for case in live.get("/queues/follow-ups/cases", priority=priority)["results"]] == ["Next"]
    assert live.call("PATCH", f"/cases/{urgent}", {"priority": priority})["priority"] == "normal"
