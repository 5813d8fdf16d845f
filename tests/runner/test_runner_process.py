import signal

import pytest

from agents.connections.models import Connection
from agents.dispatch import dispatch_pass
from agents.engine import claiming, sweeping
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


def test_an_orphaned_run_resumes_on_its_own_revision_and_repeats_no_step(acme, case, model, processes):
    model.says(call("add_cases", cases=[{"title": "Child"}]), model.once_released(call("complete_case")))
    runner = processes.start("runner")
    eventually(lambda: len(model.heard) == 2)
    kill(runner)
    acme.apply(PROCESS.replace("Sort it.", "Do something else."))
    model.released.set()

    sweep_after("3s")
    dispatch_pass()
    processes.start("runner")

    assert acme.wait_for(case)["status"] == "completed"
    assert [heard.turn for heard in model.heard] == [0, 1, 1]
    assert model.heard[2].body == model.heard[1].body
    assert acme.counts("follow-ups") == {"pending": 1}
    assert len({event["run"] for event in acme.timeline(case)[1:]}) == 1


def test_a_frozen_runner_that_wakes_after_a_takeover_writes_nothing(acme, case, model, processes):
    model.says(model.once_released(call("fail_case", reason="From the frozen one")))
    frozen = processes.start("runner")
    eventually(lambda: model.heard)
    frozen.send_signal(signal.SIGSTOP)
    model.released.set()
    eventually(lambda: sweep_after("3s") or acme.case(case)["status"] == "pending")
    model.says(call("complete_case"))
    dispatch_pass()

    frozen.send_signal(signal.SIGCONT)

    assert acme.wait_for(case)["status"] == "completed"


def test_a_run_that_kills_its_runner_every_time_fails_in_the_end(acme, case):
    for _ in range(6):
        assert len(claiming.take_for_runner(limit=1)) == 1
        sweep_after("3s")
        dispatch_pass()

    assert acme.case(case)["cause"] == "worker_lost"


def test_the_runner_renews_the_lease_of_a_slow_run(acme, case, model, processes):
    model.says(model.once_released(call("complete_case")))
    processes.start("runner")
    eventually(lambda: model.heard)
    run = f"/runs/{acme.case(case)['run']}"
    first_expiry = acme.get(run)["lease_expires_at"]

    eventually(lambda: acme.get(run)["lease_expires_at"] > first_expiry)
    model.released.set()

    assert acme.wait_for(case)["status"] == "completed"


def test_a_stopping_runner_puts_its_runs_back_in_line(acme, case, model, processes):
    model.says(model.once_released("Too late"))
    runner = processes.start("runner")
    eventually(lambda: model.heard)

    runner.terminate()

    assert runner.wait(30) == 0
    assert (acme.case(case)["status"], acme.history(case)[-1]) == ("pending", "run.interrupted")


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
