"""What an agent's pages and requests show of, and do for, people without access."""

import pytest

from tests.support.asking import ask, open_desk
from tests.support.browser import client_of, words


def test_the_reason_for_a_pause_does_not_quote_a_restricted_case(firm):
    for _ in range(3):
        case = firm.add("payroll")
        firm.settle(firm.start("paymaster"), "fail", reason="Salary of the chief refused", cause="credential")

    agent = firm.teammate("operator").get("/agents/paymaster")
    assert (agent["paused"], "Salary" in agent["paused_reason"]) == (True, False)
    assert "Salary" in firm.case(case)["reason"]


def test_a_case_links_to_no_run_or_revision_that_its_viewer_cannot_open(firm):
    clerk, case = client_of(firm.teammate("operator")), firm.add()
    run, page = firm.start(), f"/w/acme/cases/{case}/"
    assert f"/runs/{run}/" in clerk.get(page).text
    firm.share("agents/helpdesk", restricted=True)
    held = clerk.get(page)
    firm.post(f"/cases/{case}/cancel")

    for shown in (held, clerk.get(page)):
        assert "started a run on revision 1" in words(shown)
        assert f"/runs/{run}/" not in shown.text
        assert "/agents/helpdesk/" not in shown.text


@pytest.mark.parametrize("loss", ["removed", "made a viewer", "shut out of the queue"])
def test_the_admins_answer_a_request_only_once_nobody_whom_it_names_can(acme, loss):
    approver, manager = acme.teammate("operator"), acme.teammate("manager")
    asks = "{kind: worker, consumes: [refunds], asks: {people: [operator@acme.example]}}"
    open_desk(acme).apply(f"agents: {{refunder: {asks}}}")
    request, member = ask(acme), f"/members/{approver.membership.id}"
    assert acme.answer(request, "approve", status=403)["code"] == "not_addressed"

    if loss == "removed":
        acme.call("DELETE", member)
    elif loss == "made a viewer":
        acme.call("PATCH", member, {"role": "viewer"})
    else:
        acme.share("queues/refunds", restricted=True)

    assert manager.answer(request, "approve", status=403)["code"] == "not_addressed"
    assert acme.answer(request, "approve")["status"] == "approved"
