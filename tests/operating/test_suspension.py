import pytest

from agents.dispatch import dispatch_pass
from agents.engine import sweeping
from agents.models import Run
from agents.requests.chasing import chase_requests
from queues.models import Event
from tests.operating.acting import act, logged
from tests.pages.test_sockets import said_before_refusal
from tests.support.browser import PageSocket, client_of, words
from tests.support.database import let_pass, pretend_up_for
from tests.support.scripted_model import call
from tests.support.waiting import eventually

RULES = "{queues: {tickets: {}}, agents: {sorter: {kind: rules, consumes: [tickets], rules: [{complete: {}}]}}}"
MODEL = """
queues: {tickets: {}, follow-ups: {}}
agents:
  triage: {kind: model, connection: main, consumes: [tickets], adds_to: [follow-ups], procedure: Sort it.}
"""


def suspend(admin, tenant):
    act(admin, tenant.workspace, "suspend", reason="The invoice is unpaid.")


def sweep_after(duration):
    let_pass(duration)
    pretend_up_for("1h")
    sweeping.expire_leases()
    chase_requests()


def test_the_api_pages_and_open_sockets_close_with_the_reason(desk, outsider, admin, web):
    owner = client_of(desk)
    with PageSocket(web, "/w/acme/", owner) as socket:
        socket.receive()
        suspend(admin, desk)
        said_before_refusal(socket)

    refusal = desk.post("/queues/tickets/cases", {"title": "Late"}, status=403)
    assert (refusal["code"], "The invoice is unpaid." in refusal["detail"]) == ("workspace_suspended", True)
    assert owner.get("/w/acme/").status_code == 403
    assert "The invoice is unpaid." in words(owner.get("/w/acme/"))
    outsider.get("/workspace")

    act(admin, desk.workspace, "lift")
    assert owner.get("/w/acme/").status_code == 200
    desk.add()
    assert logged(desk) == ["workspace.suspended", "workspace.suspension_lifted"]


@pytest.mark.parametrize("reason", ["", "  ", "\x00"])
def test_suspending_needs_a_reason(acme, admin, reason):
    act(admin, acme.workspace, "suspend", 400, reason=reason)
    acme.get("/workspace")


def test_a_second_suspension_does_not_replace_the_first(acme, admin):
    suspend(admin, acme)
    act(admin, acme.workspace, "suspend", 409, reason="Another reason")
    assert "unpaid" in acme.get("/workspace", 403)["detail"]


def test_rules_wait_while_other_workspaces_go_on(acme, outsider, admin):
    for tenant in (acme, outsider):
        tenant.apply(RULES)
        tenant.add_many(3)
    suspend(admin, acme)
    assert (dispatch_pass(), outsider.counts()) == (3, {"completed": 3})

    act(admin, acme.workspace, "lift")
    assert (dispatch_pass(), acme.counts()) == (3, {"completed": 3})


def test_a_workers_lease_outlasts_a_suspension_and_then_runs_again(desk, admin):
    finished, abandoned = desk.add_many(2)
    run, _ = desk.start(), desk.start()
    suspend(admin, desk)
    desk.post(f"/runs/{run}/heartbeat", status=403)
    desk.post("/agents/helpdesk/claim", {}, status=403)
    sweep_after("3d")

    act(admin, desk.workspace, "lift")
    sweep_after("30s")
    assert desk.counts() == {"in_progress": 2}
    desk.settle(run)
    sweep_after("1h")
    assert (desk.case(finished)["status"], desk.case(abandoned)["cause"]) == ("completed", "worker_lost")


def test_nobody_is_chased_for_an_answer_that_they_cannot_give(desk, admin):
    case = desk.add()
    desk.post(f"/runs/{desk.start()}/requests", {"kind": "question", "title": "Which account?"})
    suspend(admin, desk)
    sweep_after("30d")
    assert not Event.objects.filter(type__in=["request.reminded", "request.escalated"]).exists()

    act(admin, desk.workspace, "lift")
    sweep_after("1s")
    assert desk.history(case)[-1] == "request.escalated"


def test_a_model_run_stops_after_its_step_and_resumes_without_repeating_it(acme, admin, model, processes):
    model.connect(acme)
    acme.apply(MODEL)
    model.says(model.once_released(call("add_cases", cases=[{"title": "Child"}])), call("complete_case"))
    case = acme.add()
    assert dispatch_pass() == 1
    processes.start("runner")
    eventually(lambda: model.heard)

    suspend(admin, acme)
    model.released.set()
    eventually(lambda: Run.objects.get().status != "running")
    sweep_after("3d")
    assert (Run.objects.get().status, dispatch_pass(), len(model.heard)) == ("ready", 0, 1)

    act(admin, acme.workspace, "lift")
    assert dispatch_pass() == 1
    assert acme.wait_for(case)["status"] == "completed"
    assert (acme.counts("follow-ups"), len(model.heard)) == ({"pending": 1}, 2)
