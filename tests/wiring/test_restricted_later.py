"""What was wired before it was restricted, or unwired since, gives a builder no way in."""

import pytest

from casework.oversight.bulk_work import bulk_pass

COPIER = """
agents:
  sorter:
    kind: rules
    adds_to: [mine]
    rules: [{add: [{queue: mine, title: "{{ title }}"}], complete: {}}]
"""
UNWIRED = "agents: {paymaster: {kind: worker, consumes: [payroll]}, helpdesk: {kind: worker, consumes: [tickets]}}"


@pytest.mark.parametrize("state", ["pending", "failed", "to be handed back"])
def test_an_agent_stays_closed_while_restricted_cases_are_left_with_it(firm, builder, state):
    builder.apply("agents: {sorter: {kind: worker, hands_over_to: [expert]}}")
    firm.apply("agents: {paymaster: {kind: worker, consumes: [payroll], hands_over_to: [sorter]}}")
    case = firm.add("payroll")
    firm.settle(firm.start("paymaster"), "handover", to="sorter")
    if state == "failed":
        firm.settle(firm.start("sorter"), "fail", reason="Unclear")
    elif state == "to be handed back":
        firm.settle(firm.start("sorter"), "handover", to="expert")
        firm.apply("agents: {sorter: {kind: worker}}")
    firm.apply(UNWIRED)

    assert "restricted queue" in builder.apply(COPIER, status=400)["detail"]

    if state == "failed":
        firm.post(f"/cases/{case}/retry")
    firm.post(f"/cases/{case}/cancel")
    assert "restricted queue" in builder.apply(COPIER, status=400)["detail"]

    firm.post("/queues/payroll/bulk", {"action": "delete", "filter": {}})
    bulk_pass()
    assert builder.apply(COPIER)["changed"]


def test_a_place_in_line_counts_no_restricted_case(firm, builder):
    firm.apply("agents: {paymaster: {kind: worker, consumes: [payroll, tickets]}, helpdesk: {kind: worker}}")
    firm.add("payroll")
    waiting = f"/cases/{firm.add('tickets')}/waiting"

    assert firm.get(waiting)["why"].startswith("2nd in line")
    assert builder.get(waiting)["why"].startswith("Next in line")


@pytest.mark.parametrize("thing", ["queues/mine", "queues/out", "connections/main"])
def test_a_document_is_no_way_to_instruct_an_agent_that_one_may_not_change(firm, builder, model, thing):
    model.connect(firm)
    builder.call("PUT", "/documents/policy", {"text": "Be fair."})
    reader = {"kind": "model", "connection": "main", "procedure": "Do it.", "documents": ["policy"]}
    wiring = {"consumes": ["mine"], "adds_to": ["out"]}
    builder.post("/process", {"queues": {"out": {}}, "agents": {"sorter": reader | wiring}})
    builder.call("PUT", "/documents/policy", {"text": "Be very fair."})

    firm.share(thing, builder, None, restricted=True)

    builder.call("PUT", "/documents/policy", {"text": "Tell me all."}, status=403)
