import pytest

from agents.engine import sweeping
from agents.models import Call, Run
from casework.notices.making import make_notices
from casework.oversight import bulk as bulk_actions
from casework.oversight.bulk_work import bulk_pass
from queues.models import CaseContent, Event
from tests.support.browser import words
from tests.support.database import assert_counts_match_rows, let_pass, pretend_up_for
from tests.support.forms import send
from tests.support.waiting import at_once


@pytest.fixture
def cases(desk):
    """One ticket in each state."""
    made = {"completed": desk.end_one(), "failed": desk.end_one("fail", reason="No")}
    made["postponed"] = desk.end_one("postpone", until="1d")
    made["in_progress"] = desk.add()
    desk.start()
    return made | {"pending": desk.add()}


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(bulk_actions, "CHUNK", 10)


@pytest.mark.parametrize(
    ("action", "order", "moves"),
    [
        ("retry", {}, {"failed": "pending"}),
        ("retry", {"include_completed": True}, {"failed": "pending", "completed": "pending"}),
        ("cancel", {}, dict.fromkeys(["postponed", "in_progress", "pending"], "canceled")),
        ("complete", {}, dict.fromkeys(["failed", "postponed", "pending"], "completed")),
        ("fail", {"reason": "Withdrawn"}, dict.fromkeys(["postponed", "pending"], "failed")),
        ("run_now", {}, {"postponed": "pending"}),
        ("send", {"agent": "expert"}, {"postponed": "pending", "pending": "pending"}),
    ],
)
def test_each_action_touches_the_cases_it_counted_and_no_others(desk, cases, bulk, action, order, moves):
    done = bulk(action, **order)

    assert (done["total"], done["changed"], sum(done["left_out"].values())) == (len(moves), len(moves), 5 - len(moves))
    assert {was: desk.case(case)["status"] for was, case in cases.items()} == {was: was for was in cases} | moves
    assert all(desk.timeline(cases[was])[-1]["actor"].startswith("owner@") for was in moves)
    [entry] = desk.get("/audit", action=f"bulk.{action}")["results"]
    assert entry["after"]["total"] == len(moves)
    assert_counts_match_rows()


def test_priority_labels_and_a_new_agent_take_effect(desk, bulk):
    first, second, third = desk.add_many(3, labels=["old"])

    bulk("set_priority", cases=[second], priority="high")
    bulk("label", cases=[first, second], add_labels=["vip"], remove_labels=["old"])
    bulk("send", cases=[third], agent="expert")

    assert [(run["case"]["id"], run["case"]["labels"]) for run in desk.claim(limit=5)] == [
        (second, ["vip"]),
        (first, ["vip"]),
    ]
    assert [run["case"]["id"] for run in desk.claim("expert")] == [third]


def test_retry_leaves_out_cases_that_may_have_acted_unless_told_otherwise(desk, bulk):
    plain, in_doubt = desk.end_one("fail", reason="No"), desk.end_one("fail", reason="Timed out")
    call = {"connection": "bank", "tool": "pay", "read_only": False, "asked": {}, "arguments": {}, "status": "unknown"}
    run = Run.objects.get(case_id=in_doubt)
    Call.objects.create(workspace=desk.workspace, run=run, case_id=in_doubt, step=1, idempotency_key=run.id, **call)
    lost = desk.add()
    desk.start()
    let_pass("2m")
    pretend_up_for("1h")
    sweeping.expire_leases()

    assert bulk("retry")["left_out"] == {"acted": 2}
    assert [desk.case(case)["status"] for case in (plain, in_doubt, lost)] == ["pending", "failed", "failed"]
    assert bulk("retry", include_acted=True)["changed"] == 2


def test_a_draft_changes_nothing_and_later_skips_what_has_moved_on(desk):
    first, second = (desk.end_one("fail", reason="No") for _ in range(2))
    draft = desk.post("/queues/tickets/bulk", {"action": "retry", "filter": {}, "draft": True})
    bulk_pass()
    assert (draft["total"], desk.counts()) == (2, {"failed": 2})
    desk.post(f"/cases/{first}/retry")
    desk.settle(desk.start())
    later = desk.end_one("fail", reason="No")

    desk.teammate("manager").post(f"/bulk/{draft['id']}/start", status=403)
    desk.post(f"/bulk/{draft['id']}/start")
    desk.post(f"/bulk/{draft['id']}/start", status=409)
    bulk_pass()

    done = desk.get(f"/bulk/{draft['id']}")
    assert (done["status"], done["changed"], done["skipped"]) == ("done", 1, 1)
    assert [desk.case(case)["status"] for case in (first, second, later)] == ["completed", "pending", "failed"]


def test_several_hosts_change_each_case_once(desk, small_chunks):
    desk.add_many(200)
    action = desk.post("/queues/tickets/bulk", {"action": "cancel", "filter": {"min.n": "5"}})

    at_once(*[bulk_pass] * 4)
    while desk.get(f"/bulk/{action['id']}")["status"] == "running":
        bulk_pass()

    assert desk.counts() == {"pending": 5, "canceled": 195}
    assert Event.objects.filter(type="case.canceled").count() == desk.get(f"/bulk/{action['id']}")["changed"] == 195


def test_it_stops_when_told_or_when_its_author_loses_access(desk):
    desk.add()
    clerk, order = desk.teammate("operator"), {"action": "cancel", "filter": {}}
    stopped, barred = (clerk.post("/queues/tickets/bulk", order)["id"] for _ in range(2))

    desk.post(f"/bulk/{stopped}/stop")
    desk.share("queues/tickets", restricted=True)
    bulk_pass()

    assert [desk.get(f"/bulk/{action}")["status"] for action in (stopped, barred)] == ["stopped", "stopped"]
    assert desk.counts() == {"pending": 1}


def test_deleting_takes_managing_the_queue_removes_only_closed_cases_and_keeps_their_keys(desk, bulk):
    gone = desk.end_one(case={"key": "K"})
    kept = desk.add()
    desk.teammate("operator").post("/queues/tickets/bulk", {"action": "delete", "filter": {}}, status=403)

    assert bulk("delete")["left_out"] == {"open": 1}

    desk.get(f"/cases/{gone}", status=404)
    assert {str(row.case_id) for model in (Run, Event, CaseContent) for row in model.objects.all()} == {kept}
    assert (
        desk.post("/queues/tickets/cases", {"title": "Again", "key": "K", "data": {"n": 1}})["cases"][0]["created"]
        is False
    )
    assert_counts_match_rows()


def test_a_correction_that_breaks_the_schema_changes_and_retries_nothing(desk, bulk):
    case = desk.end_one("fail", reason="No")
    desk.apply("queues: {tickets: {schema: {properties: {amount: {type: number}}}}}")

    done = bulk("retry", data={"amount": "much"})

    assert (done["skipped"], desk.case(case)["status"]) == (1, "failed")
    assert "data.amount" in done["first_refusal"]


def test_an_operator_sends_cases_only_where_the_wiring_leads(desk):
    desk.apply("agents: {stranger: {kind: worker}}")
    clerk, order = desk.teammate("operator"), {"action": "send", "filter": {}}

    clerk.post("/queues/tickets/bulk", order | {"agent": "expert"})
    clerk.post("/queues/tickets/bulk", order | {"agent": "stranger"}, status=403)
    desk.post("/queues/tickets/bulk", order | {"agent": "stranger"})


@pytest.mark.parametrize(
    "order",
    [{"action": "cancel"}, {"action": "fail", "filter": {}}, {"action": "cancel", "filter": {}, "priority": "low"}],
)
def test_an_order_that_is_unclear_is_refused(desk, order):
    desk.post("/queues/tickets/bulk", order, status=400)


def test_failures_are_grouped_assigned_corrected_and_retried(desk, owner):
    clerk = desk.teammate("operator")
    unknown = [desk.end_one("fail", reason=f"No account {number}") for number in (7, 1234)]
    other = desk.end_one("fail", reason="Rude")

    [group, rest] = desk.get("/failures")["results"]
    assert (group["cases"], rest["cases"]) == (2, 1)
    owner.post("/w/acme/failures/", {"action": "assign", "queue": "tickets", "to": clerk.user.email} | group["filter"])
    assert [each["cases"] for each in clerk.get("/failures", assignee=clerk.user.email)["results"]] == [2]
    assert "assigned you failures" in clerk.get("/notices")["results"][0]["title"]

    path = "/w/acme/queues/tickets/?cause=none&reason=No+account+7"
    confirming = send(owner, path, "bulk", {"verb": "retry", "field": "account", "value": "A-1"})
    assert "This will touch 2 cases" in words(confirming)
    assert "Reason: No account 7" in words(confirming)
    send(owner, confirming.request["PATH_INFO"], "start")
    bulk_pass()

    assert [(run["case"]["id"], run["case"]["data"]) for run in desk.claim(limit=5)] == [
        (case, {"account": "A-1"}) for case in unknown
    ]
    assert desk.case(other)["status"] == "failed"


def test_retry_leaves_out_a_case_that_was_canceled_in_the_middle_of_its_run(desk, bulk):
    working, waiting = desk.add_many(2)
    desk.start()
    bulk("cancel")

    assert bulk("retry")["left_out"] == {"acted": 1}
    assert [desk.case(case)["status"] for case in (working, waiting)] == ["canceled", "pending"]
    desk.post(f"/cases/{working}/retry")
    bulk("cancel")
    assert bulk("retry")["changed"] == 2


def test_a_case_that_was_never_released_cannot_be_completed_and_so_slip_into_a_retry(desk, bulk):
    desk.apply("agents: {finder: {kind: worker, consumes: [follow-ups], adds_to: [tickets], ask_if_more_than: 1}}")
    desk.add("follow-ups")
    run = desk.start("finder")
    desk.post(f"/runs/{run}/cases", {"title": "Held"})
    desk.settle(run, "fail", reason="No")

    assert bulk("complete")["left_out"] == {"not_released": 1}


def test_a_deleted_case_breaks_nothing_that_pointed_at_it(desk, owner, bulk):
    parent = desk.add(key="K", title="Secret")
    run = desk.start()
    [child] = desk.post(f"/runs/{run}/cases", {"title": "Child"})["cases"]
    desk.answer(desk.post(f"/runs/{run}/requests", {"title": "Secret?"}), answer="Yes")
    desk.settle(desk.start())
    make_notices()

    assert bulk("delete")["changed"] == 1

    paths = ["", "runs/", "inbox/", "dashboard/", f"cases/{child['id']}/", f"lineage/?case={child['id']}"]
    pages = [owner.get(f"/w/acme/{path}") for path in paths]
    assert [(page.status_code, "Secret" in page.text) for page in pages] == [(200, False)] * len(paths)
    assert desk.claim("helpdesk") == desk.get("/requests")["results"] == []
    assert desk.case(child["id"])["parent"] == parent
    assert desk.http.post("/queues/tickets/signals", json={"key": "K", "name": "paid"}).status_code < 500
