"""Who may answer and when, tried on requests that workers raise."""

import pytest

from agents.engine import sweeping
from agents.requests.chasing import chase_requests
from tests.support.database import assert_counts_match_rows, let_pass, pretend_up_for
from tests.support.waiting import at_once
from workspaces.members import join_team
from workspaces.models import AuditEntry

FAR_OFF = "2090-01-01T00:00:00Z"


@pytest.fixture
def ask(acme):
    acme.apply()

    def ask(by=acme, status=None, **fields):
        by.add()
        body = {"kind": "approval", "title": "Refund", "arguments": {"amount": 900}} | fields
        return acme.post(f"/runs/{acme.claim(limit=10)[-1]['id']}/requests", body, status=status)

    yield ask
    assert_counts_match_rows()


@pytest.fixture
def finance(acme):
    members = [acme.teammate("operator", name) for name in ("first", "second", "third")]
    for member in members:
        join_team(actor=acme.actor, membership=member.membership, slug="finance")
    return members


def mine(tenant):
    return [request["id"] for request in tenant.get("/requests", mine="true")["results"]]


def test_a_request_suspends_the_lease_and_the_answered_run_goes_ahead_of_new_cases(acme, ask):
    request = ask()
    let_pass("1d")
    pretend_up_for("1h")
    sweeping.expire_leases()
    assert acme.counts() == {"needs_input": 1}
    assert acme.settle(request["run"], status=409)["code"] == "run_waiting"
    acme.add(priority="high")

    acme.answer(request, "approve", comment="Fine")

    assert acme.settle(request["run"], status=409)["code"] == "run_waiting"
    [run] = acme.claim()
    assert (run["id"], run["requests"][0]["status"], run["requests"][0]["answer"]) == (
        request["run"],
        "approved",
        "Fine",
    )
    assert acme.settle(run["id"])["status"] == "completed"


def test_an_answered_run_waits_for_a_free_slot(acme, ask):
    request = ask()
    acme.add_many(10)
    busy = acme.claim(limit=10)
    acme.answer(request, "approve")

    assert (len(busy), acme.claim()) == (10, [])
    acme.settle(busy[0]["id"])
    assert acme.start() == request["run"]


def test_of_two_answers_at_once_one_wins_and_the_loser_sees_it(acme, ask, finance):
    for _ in range(25):
        request = ask()
        path = f"/requests/{request['id']}/answer"
        replies = at_once(
            lambda path=path: finance[0].http.post(path, json={"decision": "approve"}),
            lambda path=path: finance[1].http.post(path, json={"decision": "reject"}),
        )
        winner, loser = sorted(replies, key=lambda reply: reply.status_code)
        assert (winner.status_code, loser.status_code) == (200, 409)
        assert f"already {winner.json()['status']}" in loser.json()["detail"]
        acme.settle(acme.start())
        assert acme.history(request["case"]).count("run.resumed") == 1


def test_a_request_that_names_nobody_goes_to_the_queues_owner_and_any_operator_may_answer(acme, ask, finance):
    request = ask()

    assert (mine(acme), mine(finance[0])) == ([request["id"]], [])
    acme.teammate("viewer").answer(request, "approve", status=403)
    assert finance[0].answer(request, "approve")["status"] == "approved"
    assert AuditEntry.objects.get(action="request.answered").user_id == finance[0].user.id


@pytest.mark.parametrize("to", [{"people": ["First@acme.example"]}, {"teams": ["finance"]}, {"roles": ["operator"]}])
def test_only_those_it_names_may_answer(acme, ask, finance, to):
    request = ask(**to)

    assert (mine(acme), mine(finance[0])) == ([], [request["id"]])
    assert acme.answer(request, "approve", status=403)["code"] == "not_addressed"
    assert finance[0].answer(request, "approve")["status"] == "approved"


def test_a_worker_cannot_widen_whom_its_agent_asks(acme, ask, finance):
    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], asks: {teams: [finance], approvals: 2}}}")

    request = ask(people=["owner@acme.example"], approvals=1)

    assert (request["to"], request["approvals_needed"]) == (["team:finance"], 2)


def test_tightening_whom_an_agent_asks_reaches_its_open_requests_and_older_runs(acme, ask, finance):
    request = ask()
    acme.add()
    older_run = acme.start()

    acme.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], asks: {people: [first@acme.example]}}}")

    later = acme.post(f"/runs/{older_run}/requests", {"title": "Go?", "people": ["second@acme.example"]})
    assert mine(finance[0]) == [request["id"], later["id"]]
    finance[1].answer(request, "approve", status=403)


def test_a_request_that_the_queues_owner_cannot_settle_alone_reaches_others(acme, ask, finance):
    requests = [ask(exclude_submitter=True), ask(approvals=2)]

    assert mine(finance[0]) == [request["id"] for request in requests]
    assert list(ask(people=["first@acme.example"], approvals=2, status=400)["errors"]) == ["approvals"]


def test_a_later_run_sees_what_was_approved_with_its_edit(acme, ask):
    acme.answer(ask(), "approve", arguments={"amount": 90})
    acme.post(f"/runs/{acme.start()}/release")

    assert acme.claim()[0]["requests"][0]["arguments"] == {"amount": 90}


def test_two_approvals_need_two_people_and_a_key_counts_as_its_owner(acme, ask, finance):
    first, second, _ = finance
    request = ask(approvals=2)

    assert first.answer(request, "approve")["status"] == "open"
    assert first._with_key(first.membership).answer(request, "approve", status=409)["code"] == "already_approved"
    assert second.answer(request, "approve")["status"] == "approved"


def test_an_edit_voids_earlier_approvals_and_a_stale_answer(acme, ask, finance):
    first, second, third = finance
    request = ask(approvals=2, teams=["finance"])
    first.answer(request, "approve")
    assert mine(first) == []

    edited = second.answer(request, "approve", arguments={"amount": 9000})

    assert (edited["status"], [each["voided"] for each in edited["decisions"]]) == ("open", [True, False])
    assert mine(first) == [request["id"]]
    assert third.answer(request, "approve", status=409)["code"] == "request_changed"
    assert first.answer(request, "approve", version=2)["status"] == "approved"


def test_one_rejection_is_enough(acme, ask, finance):
    request = ask(approvals=2)
    finance[0].answer(request, "approve")

    assert finance[1].answer(request, "reject")["status"] == "rejected"


def test_neither_the_submitter_nor_the_workers_own_key_may_approve_when_excluded(acme, ask, finance):
    request = ask(by=finance[0], exclude_submitter=True)

    for excluded in (finance[0], acme):
        assert excluded.answer(request, "approve", status=403)["code"] == "submitter_excluded"
    assert finance[1].answer(request, "approve")["status"] == "approved"


def test_a_deputy_answers_for_an_absent_person_only_while_they_are_away(acme, ask, finance):
    away, deputy, _ = finance
    early, late = (ask(people=[away.user.email]) for _ in range(2))
    deputy.answer(early, "approve", status=403)

    away.call("PUT", "/me/absence", {"deputy": deputy.user.email, "until": FAR_OFF})

    assert mine(deputy) == [early["id"], late["id"]]
    assert deputy.answer(early, "approve")["decisions"][0]["by"].endswith(f"for {away.user.email}")
    away.call("DELETE", "/me/absence")
    deputy.answer(late, "approve", status=403)


def test_a_deputy_and_their_principal_are_one_say_and_a_submitter_has_none_through_a_deputy(acme, ask, finance):
    away, other, _ = finance
    deputy = acme.teammate("operator", "deputy")
    away.call("PUT", "/me/absence", {"deputy": deputy.user.email, "until": FAR_OFF})
    request = ask(teams=["finance"], approvals=2)

    deputy.answer(request, "approve")

    assert mine(away) == []
    away.answer(request, "approve", status=409)
    deputy.answer(ask(by=away, teams=["finance"], exclude_submitter=True), "approve", status=403)
    assert other.answer(request, "approve")["status"] == "approved"


def test_a_deadline_reminds_then_escalates_once_and_never_approves(acme, ask, finance):
    manager = acme.teammate("manager")
    request = ask(teams=["finance"], deadline="4h", escalate_to={"roles": ["manager"]})
    chased = []
    for wait in ("1h", "1h", "1h"):
        let_pass(wait)
        chase_requests()
        chased.append(acme.history(request["case"])[3:])
    manager.answer(request, "approve", status=403)
    for wait in ("1h", "52w"):
        let_pass(wait)
        chase_requests()

    assert chased == [[], ["request.reminded"], ["request.reminded"]]
    assert acme.history(request["case"])[3:] == ["request.reminded", "request.escalated"]
    assert acme.counts() == {"needs_input": 1}
    assert manager.answer(request, "approve")["status"] == "approved"


@pytest.mark.parametrize(("action", "status"), [("/cases/{case}/cancel", "canceled"), ("/runs/{run}/stop", "failed")])
def test_canceling_a_case_or_stopping_its_run_closes_its_request(acme, ask, action, status):
    request = ask()

    assert acme.post(action.format(**request))["status"] == status

    assert acme.get(f"/requests/{request['id']}")["status"] == "withdrawn"
    acme.answer(request, "approve", status=409)
    assert acme.claim() == []


@pytest.mark.parametrize(
    ("kind", "answer", "field"),
    [
        ("approval", {}, "decision"),
        ("approval", {"answer": "yes"}, "answer"),
        ("approval", {"decision": "reject", "arguments": {"amount": 1}}, "arguments"),
        ("question", {"decision": "approve"}, "decision"),
        ("question", {"answer": " "}, "answer"),
    ],
)
def test_an_answer_of_the_wrong_shape_is_refused(acme, ask, kind, answer, field):
    assert list(acme.answer(ask(kind=kind), status=400, **answer)["errors"]) == [field]


def test_a_request_to_nobody_who_exists_is_refused(acme, outsider, ask):
    assert list(ask(people=[outsider.user.email], status=400)["errors"]) == ["people[0]"]
