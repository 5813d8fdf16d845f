import pytest

from agents.engine import sweeping
from tests.support.database import assert_counts_match_rows, let_pass, pretend_up_for
from workspaces.members import join_team


@pytest.fixture
def clerks(acme):
    clerks = [acme.teammate("operator", name) for name in ("first", "second")]
    for clerk in clerks:
        join_team(actor=acme.actor, membership=clerk.membership, slug="desk")
    acme.apply("{queues: {tickets: }, agents: {helpdesk: {kind: people, team: desk, consumes: [tickets]}}}")
    yield clerks
    assert_counts_match_rows()


def test_each_person_of_the_team_takes_one_case_which_only_they_can_end(acme, clerks):
    first, second = clerks
    case, *_ = acme.add_many(3)
    run = first.start()

    assert first.start() == run != second.start()
    assert acme.post("/agents/helpdesk/claim", status=403)["code"] == "not_in_team"
    second.settle(run, status=403)
    first.settle(run)
    assert ["first@acme.example" in event["actor"] for event in acme.timeline(case)[1:]] == [True, True]


def test_an_idle_claim_is_released_and_never_failed(acme, clerks):
    case = acme.add()
    pretend_up_for("1h")
    for _ in range(3):
        run = clerks[0].start()
        let_pass("31m")
        sweeping.expire_leases()
        assert acme.case(case)["status"] == "pending"

    clerks[0].settle(run, status=409)
    assert clerks[1].post(f"/runs/{clerks[1].start()}/release")["status"] == "released"


def test_an_agent_with_open_runs_cannot_become_another_kind(acme, clerks):
    acme.add()
    clerks[0].start()

    assert "1 open runs" in acme.apply("agents: {helpdesk: {kind: worker}}", status=400)["detail"]


def test_a_workers_false_complete_is_refused_and_changes_nothing(acme):
    acme.apply("""
        queues: {tickets: , follow-ups: }
        agents:
          helpdesk:
            kind: worker
            consumes: [tickets]
            adds_to: [follow-ups]
            complete_when: has(data.ticket) && added.exists(child, child.queue == "follow-ups")
    """)
    case, run = acme.add(), acme.start()

    assert acme.settle(run, data={"ticket": 1}, status=409)["code"] == "not_complete"
    assert acme.case(case)["data"] == {}
    assert acme.settle(run, data={"ticket": 1}, add=[{"title": "Call back"}])["status"] == "completed"


def test_only_credential_failures_in_a_row_pause_a_worker_agent(acme):
    acme.apply()
    acme.add_many(8)
    rejected = {"ending": "fail", "reason": "401 from the desk", "cause": "credential"}

    for ending in (rejected, rejected, {}, rejected, rejected):
        acme.settle(acme.start(), **ending)
    assert not acme.get("/agents/helpdesk")["paused"]
    assert acme.settle(acme.start(), **rejected)["cause"] == "credential"

    assert "401 from the desk" in acme.get("/agents/helpdesk")["paused_reason"]
    assert acme.claim() == []
    acme.post("/agents/helpdesk/resume")
    assert len(acme.claim(limit=10)) == 2
