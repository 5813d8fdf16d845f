import json

import pytest

from tests.support.database import let_pass
from tests.support.waiting import eventually

PROCESS = """
queues: {tickets: {max_postpones: 0}, invoices: {}}
agents:
  refunds:
    kind: rules
    consumes: [tickets]
    adds_to: [invoices]
    concurrency: 1
    tools:
      - {connection: bank, tool: issue_credit, approval: {when: args.amount >= 200}}
      - {connection: bank, tool: list_invoices}
    rules:
      - when: has(data.count)
        call: {connection: bank, tool: list_invoices, args: {count: "{{ data.count }}"}}
        add:
          - queue: invoices
            for_each: "{{ result.invoices }}"
            title: "{{ row.number }}"
            key: "{{ row.number }}"
            data: {amount: "{{ row.amount }}"}
        complete: {}
      - when: has(data.amount)
        call: {connection: bank, tool: issue_credit, args: {account: AC, amount: "{{ data.amount }}"}}
        set: {receipt: "{{ result }}", paid: "{{ args.amount }}"}
        complete: {}
      - complete: {}
"""


@pytest.fixture(autouse=True)
def _refunds(live, bank):
    bank.connect(live, secret="bank-secret")
    live.apply(PROCESS)


def test_a_rule_calls_a_tool_with_exact_digits_and_keeps_its_result(live, bank):
    [case] = live.post("/queues/tickets/cases", content='{"title": "t", "data": {"amount": 10.50}}')["cases"]

    assert live.wait_for(case["id"])["data"] == {"amount": 10.5, "receipt": {"receipt": "R-1"}, "paid": 10.5}
    assert str(bank.credits[0]["amount"]) == "10.50"
    assert live.wait_for(live.add())["status"] == "completed"


def test_a_rules_call_waits_for_approval_and_uses_the_edit(live, bank):
    case = live.add(data={"amount": 900})

    live.answer(live.open_request(case), "approve", arguments={"amount": 450})

    assert (live.wait_for(case)["data"]["paid"], len(bank.credits)) == (450, 1)
    assert live.history(case)[2:] == [
        *("request.opened", "request.closed", "run.resumed"),
        *("call.finished", "case.updated", "case.completed"),
    ]


def test_a_rejected_or_refused_call_fails_the_case_with_the_reason(live, bank):
    rejected = live.add(data={"amount": 900})
    live.answer(live.open_request(rejected), "reject", comment="No order found")
    bank.tool_error = "Account is closed"
    refused = live.add(data={"amount": 5})

    for case, cause, told in [(rejected, "rejected", "No order found"), (refused, "tool_error", "Account is closed")]:
        assert live.wait_for(case)["cause"] == cause
        assert told in live.case(case)["reason"]


@pytest.mark.parametrize("rows", [0, 1_500])
def test_a_rule_adds_one_case_per_row_returned(live, rows):
    assert live.wait_for(live.add(data={"count": rows}))["status"] == "completed"

    assert sum(live.counts("invoices").values()) == rows
    assert [case["data"] for case in live.get("/queues/invoices/cases", key="INV-7")["results"]] == [{"amount": 70}][
        :rows
    ]


def test_an_outage_backs_off_then_postpones_and_the_approval_is_kept(live, bank):
    case = live.add(data={"amount": 900})
    request = live.open_request(case)
    bank.refuse_with = 429
    live.answer(request, "approve")

    assert (live.wait_for(case, "postponed")["status"], bank.credits) == ("postponed", [])
    assert [call["status"] for call in live.get(f"/runs/{request['run']}")["calls"]] == ["not_sent"] * 3
    bank.refuse_with = None
    let_pass("6m")

    assert (live.wait_for(case)["status"], len(bank.credits)) == ("completed", 1)
    assert len(live.get("/requests")["results"]) == 1


def test_an_approval_that_waited_out_an_outage_does_not_survive_a_cancel(live, bank):
    case = live.add(data={"amount": 900})
    request = live.open_request(case)
    bank.refuse_with = 429
    live.answer(request, "approve")
    live.wait_for(case, "postponed")
    bank.refuse_with = None

    live.post(f"/cases/{case}/cancel")
    live.post(f"/cases/{case}/retry")

    assert (live.open_request(case)["id"] != request["id"], bank.credits) == (True, [])


def test_a_person_who_finds_that_a_call_went_through_lets_the_case_finish_without_resending(live, bank, model):
    bank.connect(live, timeout="1s")
    bank.after_write = lambda: model.released.wait(60)
    case = live.add(data={"amount": 20})
    live.answer(live.open_request(case), "reject")
    assert "may have gone through" in live.wait_for(case)["reason"]

    # First the doubt is settled. After another retry, it is known to be done.
    for told in ("may have gone through", "already succeeded"):
        live.post(f"/cases/{case}/retry")
        request = live.open_request(case)
        assert told in request["reasons"][0]
        live.answer(request, "done")
        assert (live.wait_for(case)["status"], live.case(case)["data"]["paid"], len(bank.credits)) == (
            "completed",
            20,
            1,
        )


def test_a_first_call_cannot_be_called_done(live):
    assert list(live.answer(live.open_request(live.add(data={"amount": 900})), "done", status=400)["errors"]) == [
        "decision"
    ]


def test_a_few_rejected_credentials_pause_the_agent_once_and_the_rest_wait(live, bank):
    live.wait_for(live.add(data={"amount": 1}))
    bank.refuse_with = 401
    live.add_many(20, data={"amount": 5})

    eventually(lambda: live.get("/agents/refunds")["paused"])

    assert live.counts() == {"completed": 1, "failed": 3, "pending": 17}
    assert {case["cause"] for case in live.get("/queues/tickets/cases", status="failed")["results"]} == {"credential"}
    let_pass("1m")
    alerts = eventually(lambda: [each for each in live.get("/alerts")["results"] if each["connection"] == "bank"])
    assert [alert["text"] for alert in alerts] == ["Its credential is rejected. Test the connection to see why."]
    bank.refuse_with = None
    live.post("/agents/refunds/resume")
    eventually(lambda: live.counts() == {"completed": 18, "failed": 3}, 60)
    events = live.get("/events", limit=1000)["results"]
    assert [event["type"] for event in events].count("agent.paused") == 1
    assert "bank-secret" not in json.dumps(events)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (("      - {connection: bank, tool: list_invoices}\n", ""), 'Add it to "tools"'),
        (("tool: list_invoices}", "tool: list_invoice}"), 'Did you mean "list_invoices"?'),
        (("bank, tool: list_invoices}", "bnak, tool: list_invoices}"), 'Did you mean "bank"?'),
        (("{when: args.amount >= 200}", "sometimes"), '"never", "always"'),
        (("when: args.amount >= 200", "when: amount >= 200"), '"amount" is not known'),
        (("when: args.amount >= 200", "teams: [finance]"), '"finance" is not among the teams'),
        (("when: args.amount >= 200", "roles: [viewer]"), '"viewer" is not among the roles'),
        (("approval: {", "pin: {acount: x}, approval: {"), 'Did you mean "account"?'),
        (("approval: {", "pin: {account: data.account}, approval: {"), "{{ data.account }}"),
    ],
)
def test_a_grant_that_cannot_work_is_refused_with_its_mend(live, change, told):
    live.post("/connections/bank/test")

    assert told in str(live.apply(PROCESS.replace(*change), status=400)["errors"])
