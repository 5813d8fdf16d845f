import json

from agents import dispatch
from agents.dispatch import dispatch_pass
from agents.models import Run


def process(queues):
    agents = {f"a{n}": {"kind": "rules", "consumes": [f"q{n}"], "rules": [{"complete": {}}]} for n in range(queues)}
    return json.dumps({"queues": {f"q{n}": {} for n in range(queues)}, "agents": agents})


def test_one_workspaces_backlog_delays_another_by_one_batch_at_most(acme, outsider, monkeypatch):
    monkeypatch.setattr(dispatch, "PASS_SECONDS", 0)
    acme.apply(process(20))
    outsider.apply(process(1))
    for n in range(20):
        acme.add_many(500, f"q{n}", priority="high")
    for _ in range(3):
        dispatch_pass()

    case = outsider.add("q0", priority="low")
    dispatch_pass()

    assert outsider.case(case)["status"] == "completed"
    assert Run.objects.count() == 3 * 50 + 1


def test_alone_a_workspace_gets_every_turn_and_its_agents_share_them(acme, monkeypatch):
    monkeypatch.setattr(dispatch, "PASS_SECONDS", 0)
    acme.apply(process(3))
    for n in range(3):
        acme.add_many(200, f"q{n}")

    assert [dispatch_pass() for _ in range(6)] == [50] * 6
    assert [acme.counts(f"q{n}")["completed"] for n in range(3)] == [100] * 3
