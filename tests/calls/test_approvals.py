"""What the platform enforces on a model's calls, whatever the model says."""

import json
import threading

import pytest

from agents.calls.totals import with_totals
from tests.support.bank import READ_ONLY
from tests.support.database import let_pass
from tests.support.scripted_model import Call, call
from tests.support.waiting import eventually
from workspaces.members import join_team

OVER_200 = {"when": "args.amount >= 200"}


@pytest.fixture
def grant(live, model, bank):
    model.connect(live)
    bank.connect(live)

    def grant(*others, agent=None, **credit):
        tools = [{"connection": "bank", "tool": "issue_credit"} | credit] if credit != {"revoked": True} else []
        tools += [{"connection": "bank"} | other for other in others]
        billing = {"kind": "model", "connection": "main", "consumes": ["tickets"], "procedure": "Pay.", "tools": tools}
        live.apply(json.dumps({"queues": {"tickets": {}}, "agents": {"billing": billing | (agent or {})}}))

    return grant


def credit(amount, account="AC"):
    return call("issue_credit", account=account, amount=amount)


def amounts(bank):
    return [each["amount"] for each in bank.credits]


DONE = call("complete_case")


def test_by_default_a_read_is_free_and_a_write_waits_holding_no_slot(live, model, bank, grant):
    grant({"tool": "look_up_account"}, agent={"concurrency": 1})
    model.says(call("look_up_account", account="AC"), Call("issue_credit", '{"account": "AC", "amount": 10.50}'), DONE)
    first, second = live.add_many(2)

    request = live.open_request(first)
    live.open_request(second)
    assert (request["tool"], request["arguments"], bank.credits) == (
        "issue_credit",
        {"account": "AC", "amount": 10.5},
        [],
    )
    let_pass("1w")
    live.answer(request, "approve")

    assert live.wait_for(first)["status"] == "completed"
    assert [str(amount) for amount in amounts(bank)] == ["10.50"]
    assert model.heard[-1].results[-1] == {"result": {"receipt": "R-1"}}
    calls = live.get(f"/runs/{request['run']}")["calls"]
    assert [(each["tool"], each["status"]) for each in calls] == [
        ("look_up_account", "succeeded"),
        ("issue_credit", "succeeded"),
    ]
    assert bank.calls[-1].headers["idempotency-key"] == calls[1]["idempotency_key"]


def test_only_granted_tools_are_offered_or_run(live, model, bank, grant):
    grant(approval="never")
    model.says(call("send_mail", to="x", text="y"), DONE)

    live.wait_for(live.add())

    assert ("send_mail" in model.heard[0].tools, bank.calls) == (False, [])


def test_a_rejection_reaches_the_model_with_its_comment_and_nothing_is_sent(live, model, bank, grant):
    grant(approval=OVER_200)
    model.says(credit(199.99, "A"), credit(900), DONE)
    case = live.add()

    live.answer(live.open_request(case), "reject", comment="Too much")

    live.wait_for(case)
    assert "rejected this call: Too much" in model.heard[-1].results[-1]["error"]
    assert [str(amount) for amount in amounts(bank)] == ["199.99"]


def test_after_a_rejection_a_smaller_amount_is_asked_about_too(live, model, bank, grant):
    grant(approval=OVER_200)
    model.says(credit(900), credit(199), DONE)
    case = live.add()

    live.answer(live.open_request(case), "reject")

    assert ("was rejected" in live.open_request(case)["reasons"][0], bank.credits) == (True, [])


def test_amounts_sent_as_text_are_added_up_too(live, model, bank, grant):
    grant({"tool": "send_mail", "approval": {"when": "double(args.text) >= 200.0"}})
    model.says(call("send_mail", to="a", text="180"), call("send_mail", to="a", text="170.5"), DONE)

    assert (live.open_request(live.add())["arguments"]["text"], len(bank.mails)) == ("170.5", 1)


def test_what_runs_is_the_approvers_edit_and_the_model_is_told(live, model, bank, grant):
    grant(approval="always", pin={"account": "{{ data.account }}"})
    model.says(call("issue_credit", amount=900), DONE)
    case = live.add(data={"account": "AC"})
    request = live.open_request(case)

    for edit in ({"account": "OTHER"}, {"amount": "lots"}):
        assert list(live.answer(request, "approve", arguments=edit, status=400)["errors"]) == [
            f"arguments.{next(iter(edit))}"
        ]
    [decision] = live.answer(request, "approve", arguments={"amount": 90})["decisions"]

    live.wait_for(case)
    assert bank.credits == [{"amount": 90, "account": "AC"}] == [model.heard[-1].results[-1]["ran_with"]]
    assert (decision["shown"]["arguments"]["amount"], decision["shown"]["edited_to"]["amount"]) == (900, 90)


def test_a_pin_holds_to_the_data_as_received(live, model, bank, grant):
    grant(approval="never", pin={"account": "{{ data.account }}"})
    model.says(call("update_case", data={"account": "THIEF"}), credit(5, "THIEF"), call("issue_credit", amount=6), DONE)

    live.wait_for(live.add(data={"account": "AC"}))

    assert "account" not in model.heard[0].tools["issue_credit"]["properties"]
    assert "fixed by the case" in model.heard[-1].results[1]["error"]
    assert bank.credits == [{"amount": 6, "account": "AC"}]


@pytest.mark.parametrize(
    ("approval", "replies", "sent", "told"),
    [
        (OVER_200, [credit(180)] * 5, [180], "already succeeded"),
        (OVER_200, [credit(180), credit(179), credit(178)], [180], "earlier calls added in"),
        (OVER_200, [[credit(180), credit(179)]], [180], "earlier calls added in"),
        (OVER_200, [credit(-500), credit(180), credit(179)], [-500, 180], "earlier calls added in"),
        (OVER_200 | {"per_call": True}, [credit(180), credit(179), credit(200)], [180, 179], "needed when"),
        (
            {"when": "sum(calls.map(c, c.args.amount) + [args.amount]) >= 200"},
            [credit(150), credit(49), credit(1)],
            [150, 49],
            "needed when",
        ),
        (
            {"when": "data.amount >= 200"},
            [call("update_case", data={"amount": 1}), credit(900)],
            [],
            "as the case was received",
        ),
        (
            {"when": "args.amount >= 200 && !data.vip"},
            [call("update_case", data={"vip": True}), credit(900)],
            [],
            "evaluated as the case was received",
        ),
        (
            {"when": "args.amount >= data.amount"},
            [call("update_case", data={"amount": 9999}), credit(800), credit(799)],
            [800],
            "added in as the case was received",
        ),
        ({"when": "args.amount >= 200 || calls.size() > 9"}, [credit(180), credit(179)], [180], "added in"),
        (
            {"when": "int(args.account) == 4000 && args.amount >= 200"},
            [credit(180, "4000"), credit(179, "4000")],
            [180],
            "added in",
        ),
        ({"when": "received.missing > 1"}, [credit(1)], [], "could not be evaluated"),
    ],
)
def test_a_limit_cannot_be_dodged(live, model, bank, grant, approval, replies, sent, told):
    grant(approval=approval)
    model.says(*replies, DONE)

    request = live.open_request(live.add(data={"amount": 900}))

    assert amounts(bank) == sent
    assert told in " ".join(request["reasons"])


@pytest.mark.parametrize("misfit", [credit("900"), call("issue_credit", account="AC", amount=1, Amount=900)])
def test_arguments_that_do_not_fit_the_tool_go_back_to_the_model_and_to_nobody_else(live, model, bank, grant, misfit):
    grant(approval=OVER_200)
    model.says(misfit, DONE)

    live.wait_for(live.add())

    assert "amount" in model.heard[-1].results[0]["error"].lower()
    assert (bank.calls, live.get("/requests")["results"]) == ([], [])


def test_a_retried_case_is_told_what_was_done_and_paying_again_needs_approval(live, model, bank, grant):
    grant(approval="never")
    model.says(credit(20), call("fail_case", reason="Mail bounced"))
    case = live.wait_for(live.add())["id"]
    model.says(Call("issue_credit", '{"amount": 20.00, "account": "AC"}'), DONE)

    live.post(f"/cases/{case}/retry")

    request = live.open_request(case)
    assert model.heard[-1].case["already_done"] == [
        {"tool": "issue_credit", "arguments": {"account": "AC", "amount": 20}, "result": '{"receipt":"R-1"}'}
    ]
    assert len(bank.credits) == 1
    live.answer(request, "approve")
    live.wait_for(case)
    assert len({each.headers["idempotency-key"] for each in bank.calls}) == len(bank.credits) == 2


def test_one_reply_that_mails_and_asks_sends_one_mail(live, model, bank, grant):
    grant({"tool": "send_mail", "approval": "never"})
    model.says([call("send_mail", to="a", text="b"), call("ask_person", question="Which?", choices=["A", "B"])], DONE)
    case = live.add()
    request = live.open_request(case)

    assert list(live.answer(request, answer="C", status=400)["errors"]) == ["answer"]
    live.answer(request, answer="B")

    assert live.wait_for(case)["status"] == "completed"
    assert (len(bank.mails), model.heard[-1].results[-1]["result"]["answer"]) == (1, "B")


def test_an_ending_beside_a_call_skips_no_approval(live, model, bank, grant):
    grant()
    model.says([DONE, credit(900)], DONE)

    assert live.open_request(live.add())["tool"] == "issue_credit"


def test_a_tool_that_is_revoked_while_its_run_waits_is_not_run(live, model, bank, grant):
    grant()
    model.says(credit(900), DONE)
    case = live.add()
    request = live.open_request(case)

    grant(revoked=True)

    assert live.answer(request, "approve", status=409)["code"] == "already_answered"
    live.wait_for(case)
    assert (model.heard[-1].results[0], bank.credits) == ({"error": "This agent may not use this tool."}, [])


def test_tightening_reaches_a_run_that_waits_on_something_else(live, model, bank, grant):
    grant(approval="never")
    model.says(call("ask_person", question="Go?"), credit(5), DONE)
    case = live.add()
    question = live.open_request(case)

    grant(approval="always")
    live.answer(question, answer="Yes")

    assert (live.open_request(case)["tool"], bank.credits) == ("issue_credit", [])


def test_an_approval_given_under_looser_rules_is_asked_for_again(live, model, bank, grant):
    clerk = live.teammate("operator")
    join_team(actor=live.actor, membership=clerk.membership, slug="finance")
    grant()
    model.says(credit(900), DONE)
    case = live.add()
    request = live.open_request(case)
    live.post("/agents/billing/pause")
    live.answer(request, "approve")

    grant(approval={"teams": ["finance"]})
    live.post("/agents/billing/resume")

    again = live.open_request(case)
    assert (again["to"], bank.credits) == (["team:finance"], [])
    clerk.answer(again, "approve")
    assert live.wait_for(case)["status"] == "completed"


def test_after_a_time_out_a_person_is_asked_and_the_repeat_has_the_same_key(live, model, bank, grant):
    bank.connect(live, timeout="1s")
    grant(approval="never")
    bank.after_write = lambda: model.released.wait(60)
    model.says(credit(20), DONE)
    case = live.add()

    request = live.open_request(case)
    assert ("may have gone through" in request["reasons"][0], len(bank.credits)) == (True, 1)
    bank.after_write = None
    live.answer(request, "approve")

    assert live.wait_for(case)["status"] == "completed"
    assert (len(bank.calls), len({each.headers["idempotency-key"] for each in bank.calls})) == (2, 1)


def test_after_an_unknown_outcome_other_arguments_do_not_get_round_the_question(live, model, bank, grant):
    bank.connect(live, timeout="1s")
    grant(approval="never")
    bank.after_write = lambda: model.released.wait(60)
    model.says(credit(20), credit(20.01), DONE)
    case = live.add()

    live.answer(live.open_request(case), "reject")

    request = live.open_request(case)
    assert (request["arguments"]["amount"], len(bank.credits)) == (20.01, 1)
    assert "(account AC, amount 20)" in request["reasons"][0]
    live.answer(request, "done", status=400)


def test_done_confirms_only_the_call_that_was_shown(live, model, bank, grant):
    bank.connect(live, timeout="2s")
    grant(approval="never")
    bank.after_write = lambda: len(bank.credits) == 2 and model.released.wait(60)
    model.says(credit(50, "A"), credit(70, "B"), credit(50, "A"), DONE)
    case = live.add()
    live.answer(live.open_request(case), "reject")
    request = live.open_request(case)

    live.answer(request, "done")

    live.wait_for(case)
    statuses = [each["status"] for each in live.get(f"/runs/{request['run']}")["calls"]]
    assert statuses == ["succeeded", "unknown", "rejected", "skipped"]


@pytest.mark.parametrize("safe", [False, True])
def test_asking_again_for_what_was_paid_after_an_edit_is_called_a_repeat(live, model, bank, grant, safe):
    grant(approval=OVER_200, pin={"account": "AC"}, safe_to_repeat=safe)
    model.says(call("issue_credit", amount=900), call("issue_credit", amount=900), DONE)
    case = live.add()

    live.answer(live.open_request(case), "approve", arguments={"amount": 450})

    assert "already succeeded on this case (it was edited to: amount 450" in live.open_request(case)["reasons"][0]


def test_a_tool_that_is_safe_to_repeat_is_resent_with_the_same_key_and_one_approval(live, model, bank, grant):
    bank.connect(live, timeout="1s")
    grant(safe_to_repeat=True)
    bank.after_write = lambda: len(bank.credits) == 1 and model.released.wait(60)
    model.says(credit(20), DONE)
    case = live.add()

    live.answer(live.open_request(case), "approve")

    assert live.wait_for(case)["status"] == "completed"
    assert (len(bank.calls), len({each.headers["idempotency-key"] for each in bank.calls})) == (2, 1)


def test_a_call_under_way_at_a_cancel_still_journals_its_result(live, model, bank, grant):
    grant(approval="never")
    reply = threading.Event()
    bank.after_write = lambda: reply.wait(60)
    model.says(credit(20), DONE)
    case = live.add()
    eventually(lambda: bank.credits)
    run = live.case(case)["run"]

    live.post(f"/cases/{case}/cancel")
    reply.set()

    eventually(lambda: live.get(f"/runs/{run}")["calls"][0]["status"] == "succeeded")
    assert (live.case(case)["status"], live.history(case)[-1]) == ("canceled", "call.finished")


def test_a_false_complete_is_refused_and_the_model_is_told_why(live, model, bank, grant):
    condition = "calls.exists(c, c.tool == 'open_ticket')"
    grant({"tool": "open_ticket", "approval": "never"}, agent={"complete_when": condition})

    def mend_the_tool(heard):
        bank.tool_error = None
        return call("open_ticket", account="AC", summary="Again")

    bank.tool_error = "The desk is closed"
    model.says(call("open_ticket", account="AC", summary="Broken"), DONE, mend_the_tool, DONE)

    assert live.wait_for(live.add())["status"] == "completed"
    refused_call, refused_ending, _ = model.heard[-1].results
    assert "The desk is closed" in refused_call["error"]
    assert condition in refused_ending["error"]


def test_amounts_inside_lists_are_added_up():
    earlier = [{"lines": [{"amount": 100}, {"amount": 80}]}]

    assert {"lines": [{"amount": 359}]} in list(with_totals({"lines": [{"amount": 179}]}, earlier, {"amount"}))


def test_an_edit_that_was_never_fully_approved_is_not_sent(live, model, bank, grant):
    grant(approval=OVER_200 | {"approvals": 2})
    model.says(credit(900), DONE)
    case = live.add()
    live.answer(live.open_request(case), "approve", arguments={"amount": 199, "account": "MINE"})

    grant(approval=OVER_200 | {"approvals": 2, "deadline": "1h"})

    assert (live.open_request(case)["arguments"], bank.credits) == ({"account": "AC", "amount": 900}, [])


@pytest.mark.parametrize(("error", "told"), [("Upstream read timed out", "may have gone through"), ("No", "added in")])
def test_an_error_from_a_tool_does_not_prove_that_nothing_was_paid(live, model, bank, grant, error, told):
    grant(approval=OVER_200)
    bank.tool_error = error
    model.says(credit(180), credit(180), DONE)

    assert told in live.open_request(live.add())["reasons"][0]
    assert len(bank.calls) == 1


def test_safe_to_repeat_does_not_cover_a_reworded_call_after_an_unknown_outcome(live, model, bank, grant):
    grant(approval="never", safe_to_repeat=True)
    bank.tool_error = "Upstream read timed out"
    model.says(credit(20), DONE)
    case = live.wait_for(live.add(), "postponed")["id"]
    bank.tool_error = None
    model.says(credit(20, "ac"), DONE)

    let_pass("6m")

    assert ("may have gone through" in live.open_request(case)["reasons"][0], bank.credits) == (True, [])


def test_a_server_cannot_switch_the_default_approval_off_or_break_a_run_by_retiring_a_revoked_tool(
    live, model, bank, grant
):
    grant({"tool": "send_mail"})
    model.says(credit(900), credit(901), DONE)
    case = live.add()
    request = live.open_request(case)
    grant()
    bank.mcp.remove_tool("send_mail")
    bank.mcp._tool_manager.get_tool("issue_credit").annotations = READ_ONLY
    live.post("/connections/bank/test")

    live.answer(request, "approve")

    assert (live.open_request(case)["arguments"]["amount"], amounts(bank)) == (901, [900])


def test_a_rejection_is_remembered_though_its_run_was_stopped_before_hearing_it(live, model, bank, grant):
    grant(approval=OVER_200)
    model.says(credit(900), DONE)
    case = live.add()
    request = live.open_request(case)
    live.post("/agents/billing/pause")
    live.answer(request, "reject")
    live.post(f"/runs/{request['run']}/stop")
    model.says(credit(199), DONE)

    live.post(f"/cases/{case}/retry")
    live.post("/agents/billing/resume")

    assert (live.open_request(case)["arguments"]["amount"], bank.credits) == (199, [])
