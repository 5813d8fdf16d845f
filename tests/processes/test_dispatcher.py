"""Real dispatchers, killed and cut off while they work."""

import signal

import psutil
import pytest
from django.db import connection
from django.db.models import Count

from agents.models import Run
from casework.dispatcher.broker import DESKS
from core.live.hints import Audience
from queues.models import Event
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.processes import family, is_alive, kill
from tests.support.waiting import eventually

PROCESS = """
queues: {tickets: {}}
agents:
  triage:
    kind: rules
    consumes: [tickets]
    hands_over_to: [billing]
    lease: 2s
    rules:
      - {when: "!has(data.n)", complete: {}}
      - {when: data.n % 3 == 0, handover: {to: billing}}
      - {when: data.n % 10 == 1, fail: {reason: Invalid}}
      - complete: {}
  billing:
    kind: rules
    concurrency: 20
    lease: 2s
    rules:
      - {when: "!has(data.reminded)", set: {reminded: true}, postpone: {until: 1s}}
      - complete: {}
"""
WHOLE_TREE = 5 + len(DESKS)  # the command, the cluster's head and sentinel, the monitor, the pusher and the workers


@pytest.fixture(autouse=True)
def _process(acme):
    acme.apply(PROCESS)
    acme.set_postpone_minimum("0s")


def started(processes, acme):
    dispatcher = processes.start("dispatcher")
    assert acme.wait_for(acme.add())["status"] == "completed"
    eventually(lambda: len(family(dispatcher)) == WHOLE_TREE)
    return dispatcher


def assert_each_ended_exactly_once(acme, number):
    failed = sum(n % 3 != 0 and n % 10 == 1 for n in range(number))
    eventually(lambda: acme.counts() == {"completed": number - failed, "failed": failed}, 150)
    endings = Event.objects.filter(type__in=["case.completed", "case.failed"])
    assert endings.aggregate(all=Count("seq"), cases=Count("case_id", distinct=True)) == {
        "all": number,
        "cases": number,
    }
    for once in ("case.handed_over", "case.postponed", "case.updated"):
        assert Event.objects.filter(type=once).count() == len(range(0, number, 3))
    assert not Run.objects.filter(ended_at=None).exists()
    assert_counts_match_rows()


def test_two_dispatchers_end_every_case_exactly_once(acme, processes):
    for _ in range(2):
        processes.start("dispatcher")
    acme.add_many(5_000)

    assert_each_ended_exactly_once(acme, 5_000)
    assert processes.output() == ""


def test_no_case_is_lost_or_ended_twice_through_kills_and_a_database_crash(acme, processes, cluster):
    acme.add_many(6_000)

    def more_have_closed():
        closed = acme.counts().get("completed", 0)
        eventually(lambda: acme.counts().get("completed", 0) > closed + 100, 60)

    for _ in range(2):
        dispatcher = processes.start("dispatcher")
        more_have_closed()
        kill(dispatcher)
    processes.start("dispatcher")
    more_have_closed()
    cluster.stop("immediate")
    cluster.start()
    connection.close()

    assert_each_ended_exactly_once(acme, 6_000)


def test_a_postponed_case_comes_back_once_after_everything_was_stopped(acme, processes):
    acme.set_postpone_minimum("60s")
    dispatcher = started(processes, acme)
    case = acme.wait_for(acme.add(data={"n": 0}), "postponed")["id"]
    dispatcher.terminate()
    assert dispatcher.wait(30) == 0
    let_pass("120s")

    processes.start("dispatcher")

    assert acme.wait_for(case)["data"] == {"n": 0, "reminded": True}
    assert acme.history(case)[-4:] == ["case.postponed", "case.woken", "run.started", "case.completed"]


def test_an_idle_dispatcher_listens_again_after_the_database_restarts(acme, processes, cluster):
    started(processes, acme)
    cluster.stop()
    cluster.start()
    connection.close()

    def is_listening():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_stat_activity WHERE query = %s", [f"LISTEN {Audience.DISPATCHER}"])
            return cursor.fetchone()

    eventually(is_listening)
    assert acme.wait_for(acme.add())["status"] == "completed"


@pytest.mark.parametrize(
    ("victims", "how"),
    [(slice(2, 3), signal.SIGKILL), (slice(3, -2), signal.SIGKILL), (slice(-1, None), signal.SIGSTOP)],
    ids=["sentinel", "idle workers", "frozen pusher"],
)
def test_the_cluster_recovers_from_harm_to_its_processes_and_leaves_no_orphans(acme, processes, victims, how):
    dispatcher = started(processes, acme)
    before = sorted(family(dispatcher), key=psutil.Process.create_time)

    for process in before[victims]:
        process.send_signal(how)

    eventually(lambda: not any(map(is_alive, before[1:])), 60)
    assert acme.wait_for(acme.add())["status"] == "completed"
    eventually(lambda: len(family(dispatcher)) == WHOLE_TREE)


def test_a_dispatcher_that_is_killed_outright_leaves_no_orphans(acme, processes):
    dispatcher = started(processes, acme)
    tree = family(dispatcher)

    dispatcher.kill()

    eventually(lambda: not any(map(is_alive, tree)))


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux enforces the memory limit")
def test_a_rule_that_eats_memory_fails_only_its_own_case(acme, outsider, processes):
    doubling = "[title]" + ".map(x, x + x)" * 28
    outsider.apply(f"""
        queues: {{tickets: }}
        agents:
          hog: {{kind: rules, lease: 2s, consumes: [tickets], rules: [{{when: "{doubling}[0] == ''", complete: }}]}}
    """)
    started(processes, acme)

    case = outsider.wait_for(outsider.add(title="x" * 20), seconds=150)

    assert case["cause"] in ("rule_error", "worker_lost")
    assert acme.wait_for(acme.add())["status"] == "completed"
