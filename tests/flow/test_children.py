import re
from pathlib import Path

import pytest

from agents import news
from agents.engine.sweeping import wake_due_cases
from queues.models import Queue
from tests.support.database import assert_counts_match_rows
from tests.support.producers import dispatch, invoices
from tests.support.waiting import at_once

FOR_CHILDREN = {"until": "3d", "wake_on": {"children": True}}
PROCESS = """
queues: {tickets: {}, parts: {}}
agents:
  helpdesk: {kind: worker, consumes: [tickets], adds_to: [parts]}
  fitter: {kind: worker, consumes: [parts]}
"""
RULES = """
queues: {tickets: {}, parts: {}}
agents:
  splitter:
    kind: rules
    consumes: [tickets]
    adds_to: [parts]
    rules:
      - when: woken_by == "children"
        set: {done: "{{ child_counts.completed }}", total: "{{ sum(children.map(c, c.data.double)) }}"}
        complete: {}
      - add: [{queue: parts, for_each: "{{ data.lines }}", title: Part, data: {n: "{{ row }}"}}]
        postpone: {until: 1d, wake_on: {children: true}}
  doubler: {kind: rules, consumes: [parts], rules: [{set: {double: "{{ data.n * 2 }}"}, complete: {}}]}
"""


@pytest.fixture
def parent(acme):
    acme.apply(PROCESS)
    return acme.add()


def status_after_sweep(tenant, case):
    wake_due_cases()
    return tenant.case(case)["status"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_a_parent_returns_with_the_results_when_its_last_child_closes_in_any_way(acme, parent, order):
    acme.settle(acme.start(), "postpone", add=invoices(3), **FOR_CHILDREN)
    runs = acme.claim("fitter", limit=3)
    endings = [
        lambda: acme.settle(runs[0]["id"], data={"price": 5}),
        lambda: acme.settle(runs[1]["id"], "fail", reason="No stock"),
        lambda: acme.post(f"/cases/{runs[2]['case']['id']}/cancel"),
    ]

    for place in order:
        assert status_after_sweep(acme, parent) == "postponed"
        endings[place]()

    assert status_after_sweep(acme, parent) == "pending"
    [run] = acme.claim()
    assert (run["woken_by"], run["child_counts"]) == ("children", {"completed": 1, "failed": 1, "canceled": 1})
    results = [(child["status"], child["data"], child["reason"]) for child in run["children"]]
    assert results == [("completed", {"price": 5}, None), ("failed", {}, "No stock"), ("canceled", {}, None)]
    assert len(acme.get(f"/cases/{parent}/children", limit=2)["results"]) == 2
    assert_counts_match_rows()


def test_children_that_have_closed_already_bring_it_straight_back_once(acme, parent):
    run = acme.start()
    acme.post(f"/runs/{run}/cases", {"title": "Quick"})
    acme.settle(acme.start("fitter"))

    assert acme.settle(run, "postpone", **FOR_CHILDREN)["status"] == "pending"
    assert acme.settle(acme.start(), "postpone", **FOR_CHILDREN)["status"] == "postponed"


def test_a_child_that_closes_as_its_parent_starts_waiting_is_not_missed(acme):
    acme.apply(PROCESS)
    for _ in range(12):
        parent, run = acme.add(), acme.start()
        acme.post(f"/runs/{run}/cases", {"cases": [{"title": "Part"}] * 2})
        closings = [lambda child=child: acme.settle(child["id"]) for child in acme.claim("fitter", limit=2)]
        at_once(lambda run=run: acme.settle(run, "postpone", **FOR_CHILDREN), *closings, wake_due_cases)

        assert status_after_sweep(acme, parent) == "pending"
        acme.settle(acme.start())


def test_a_child_that_is_retried_in_time_is_waited_for_again(acme, parent):
    acme.settle(acme.start(), "postpone", add=invoices(1), **FOR_CHILDREN)
    child = acme.settle(acme.start("fitter"), "fail", reason="Broken")
    acme.post(f"/cases/{child['id']}/retry")
    assert status_after_sweep(acme, parent) == "postponed"

    acme.settle(acme.start("fitter"))

    assert status_after_sweep(acme, parent) == "pending"


def test_a_worker_is_not_told_of_children_in_a_queue_that_is_hidden_from_it(acme, parent):
    acme.settle(acme.start(), "postpone", add=invoices(1), **FOR_CHILDREN)
    acme.settle(acme.start("fitter"))
    wake_due_cases()
    Queue.objects.filter(slug="parts").update(restricted=True)

    [run] = acme.teammate("operator").claim()

    assert (run["children"], run["child_counts"]) == ([], {})


def fan_out_and_in(tenant, lines):
    case = tenant.add(data={"lines": lines})
    dispatch()
    wake_due_cases()
    dispatch()
    return tenant.case(case)


@pytest.mark.parametrize(("lines", "total"), [([], 0), (list(range(300)), 89_700)])
def test_rules_fan_out_and_in(acme, lines, total):
    acme.apply(RULES)

    case = fan_out_and_in(acme, lines)

    assert (case["status"], case["data"]["done"], case["data"]["total"]) == ("completed", len(lines), total)


def test_rules_never_see_only_some_of_the_children(acme, monkeypatch):
    monkeypatch.setattr(news, "CHILDREN_BYTES", 30)
    acme.apply(RULES)

    case = fan_out_and_in(acme, [1, 2, 3])

    assert case["cause"] == "rule_error"
    assert "too many children" in case["reason"]


def test_the_manual_s_fan_in_adds_nothing_twice_when_the_parent_is_retried(acme):
    acme.apply(re.findall("```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/waiting.md").read_text(), re.S)[1])
    acme.apply("agents: {picker: {kind: worker, consumes: [lines]}}")
    order = acme.add("orders", data={"lines": [{"sku": "A"}]})
    dispatch()
    line = acme.settle(acme.start("picker"), "fail", reason="None left")["id"]
    wake_due_cases()
    dispatch()
    assert acme.case(order)["reason"] == "0 of 1 lines were done."

    for case in (line, order):
        acme.post(f"/cases/{case}/retry")
    dispatch()
    acme.settle(acme.start("picker"))
    wake_due_cases()
    dispatch()

    assert (acme.counts("orders"), acme.counts("lines")) == ({"completed": 1}, {"completed": 1})
