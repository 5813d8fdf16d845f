"""An edit corrects what a call is pinned to, but takes no call past its approvers."""

import json

from tests.support.scripted_model import call


def test_an_edit_neither_lifts_a_condition_nor_lets_its_author_approve(live, model, bank):
    model.connect(live)
    bank.connect(live)
    approval = {"when": "data.amount >= 200", "exclude_submitter": True}
    tool = {
        "connection": "bank",
        "tool": "issue_credit",
        "approval": approval,
        "pin": {"account": "{{ data.account }}"},
    }
    billing = {"kind": "model", "connection": "main", "consumes": ["tickets"], "procedure": "Pay.", "tools": [tool]}
    live.apply(json.dumps({"queues": {"tickets": {}}}))
    editor, case = live.teammate("operator"), live.add(data={"account": "AC", "amount": 900})
    editor.call("PATCH", f"/cases/{case}", {"data": {"account": "NEW", "amount": 9}})
    model.says(call("issue_credit", amount=900), call("complete_case"))

    live.apply(json.dumps({"agents": {"billing": billing}}))
    request = live.open_request(case)

    assert editor.answer(request, "approve", status=403)["code"] == "submitter_excluded"
    live.teammate("manager").answer(request, "approve")
    live.wait_for(case)
    assert bank.credits == [{"account": "NEW", "amount": 900}]
