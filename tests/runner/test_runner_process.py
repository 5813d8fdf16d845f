import pytest

from agents.connections.models import Connection
from agents.dispatch import dispatch_pass
from agents.engine import sweeping
from tests.support.database import let_pass, pretend_up_for
from tests.support.processes import kill
from tests.support.scripted_model import call
from tests.support.waiting import eventually

PROCESS = """
queues: {tickets: {}, follow-ups: {}}
agents:
  triage: {kind: model, connection: main, consumes: [tickets], adds_to: [follow-ups], procedure: Sort it., lease: 2s}
"""


@pytest.fixture
def case(acme, model):
    model.connect(acme)
    acme.apply(PROCESS)
    case = acme.add()
    assert dispatch_pass() == 1
    return case


def sweep_after(duration):
    let_pass(duration)
    pretend_up_for("1h")
    sweeping.expire_leases()


def test_a_run_waits_for_a_runner_however_long_that_takes(acme, case, processes):
    sweep_after("1d")
    processes.start("runner")

    assert acme.wait_for(case)["status"] == "completed"


def test_an_orphaned_model_run_fails_with_worker_lost_and_keeps_what_it_recorded(acme, case, model, processes):
    model.says(call("update_case", data={"marker": 1}), model.once_released(call("complete_case")))
    runner = processes.start("runner")
    eventually(lambda: len(model.heard) == 2)

    kill(runner)
    sweep_after("3s")

    found = acme.case(case)
    assert (found["status"], found["cause"], found["data"]) == ("failed", "worker_lost", {"marker": 1})


def test_the_runner_renews_the_lease_of_a_slow_run(acme, case, model, processes):
    model.says(model.once_released(call("complete_case")))
    processes.start("runner")
    eventually(lambda: model.heard)
    run = f"/runs/{acme.case(case)['run']}"
    first_expiry = acme.get(run)["lease_expires_at"]

    eventually(lambda: acme.get(run)["lease_expires_at"] > first_expiry)
    model.released.set()

    assert acme.wait_for(case)["status"] == "completed"


def test_a_stopping_runner_gives_back_runs_that_have_not_acted(acme, case, model, processes):
    acted = acme.add(title="Acts")
    dispatch_pass()
    hang = model.once_released("Too late")
    add = call("add_cases", cases=[{"title": "Child"}])
    model.says(lambda heard: add if heard.case["title"] == "Acts" else hang(heard), hang)
    runner = processes.start("runner")
    eventually(lambda: len(model.heard) == 3)

    runner.terminate()

    assert runner.wait(30) == 0
    assert (acme.case(case)["status"], acme.history(case)[-1]) == ("pending", "run.released")
    assert acme.case(acted)["cause"] == "worker_lost"


@pytest.mark.parametrize("provider", ["openai-compatible", "openai", "anthropic"])
def test_the_operators_own_keys_never_go_to_a_tenants_address(acme, case, model, processes, provider):
    model.connect(acme, provider=provider, secret="" if provider == "openai-compatible" else "tenant-secret")
    names = ("API_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "ADMIN_KEY")
    environment = {f"{vendor}_{name}": "operator-secret" for vendor in ("OPENAI", "ANTHROPIC") for name in names}
    headers = {f"{vendor}_CUSTOM_HEADERS": "X-Team: operator-secret" for vendor in ("OPENAI", "ANTHROPIC")}
    processes.start("runner", **environment, **headers)

    assert acme.wait_for(case)["status"] == "completed"
    assert "operator-secret" not in repr(model.heard)


def test_a_private_address_is_refused_at_connect_time_unless_the_operator_allows_it(acme, case, model, processes):
    assert Connection.objects.get().settings["url"] == model.url
    processes.start("runner", CASEWORK_PRIVATE_HOSTS="")

    found = acme.wait_for(case)

    assert (found["cause"], model.heard) == ("connection", [])
    assert "CASEWORK_PRIVATE_HOSTS" in found["reason"]
