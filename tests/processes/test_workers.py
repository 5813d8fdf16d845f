"""Outside workers, over HTTP."""

import itertools
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from django.db import connection, transaction

from agents.engine.adding import add_cases
from core import limits
from queues.models import Queue
from queues.new_cases import NewCase
from tests.support.waiting import eventually, in_background

WORKER = Path(__file__).parents[1] / "support" / "counting_worker.py"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


@pytest.fixture
def start_worker(live, server, log):
    workers = []

    def start(mode="work"):
        workers.append(subprocess.Popen([sys.executable, WORKER, str(server.port), live.key, log, mode]))
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
        worker.wait()


def helpdesk(tenant, **settings):
    agent = {"kind": "worker", "consumes": ["tickets"]} | settings
    tenant.apply(json.dumps({"queues": {"tickets": {}}, "agents": {"helpdesk": agent}}))


def test_eight_processes_never_exceed_a_limit_of_two_while_cases_commit_out_of_order(live, start_worker, log):
    helpdesk(live, concurrency=2)
    for _ in range(8):
        start_worker()

    with transaction.atomic():
        add_cases(actor=live.actor, queue=Queue.objects.get(), cases=[NewCase(title="Older")] * 30)
        live.add_many(30)
        eventually(lambda: live.counts().get("completed"))

    eventually(lambda: live.counts() == {"completed": 60}, 90)
    at_work = list(itertools.accumulate(1 if mark == "+" else -1 for mark in log.read_text()))
    assert (max(at_work), len(at_work)) == (2, 120)


def test_heartbeats_keep_a_run_past_its_lease_and_a_killed_workers_case_fails(live, start_worker, log):
    helpdesk(live, concurrency=1, lease="2s")
    first, second = live.add_many(2)
    worker = start_worker("hang")
    eventually(lambda: log.read_text().count(".") >= 20)
    assert live.history(first) == ["case.created", "run.started"]

    worker.kill()
    start_worker()

    assert live.wait_for(first)["cause"] == "worker_lost"
    assert live.wait_for(second)["status"] == "completed"


def test_a_waiting_claim_gets_the_case_that_arrives_and_repeats_by_its_key(live):
    helpdesk(live)

    def claim():
        return live.post("/agents/helpdesk/claim", {"wait": "50s"}, headers={"Idempotency-Key": "K"})

    waiting = in_background(claim)
    assert live.claim(wait="1s") == []
    case = live.add()

    assert [run["case"]["id"] for run in waiting.result()["runs"]] == [case]
    assert claim() == waiting.result()


def send(server, head, body=b""):
    caller = socket.create_connection(("127.0.0.1", server.port))
    caller.sendall(head.replace("\n", "\r\n").encode() + body)
    return caller


def send_claim(server, tenant):
    head = f"POST /api/v1/agents/helpdesk/claim HTTP/1.1\nHost: localhost\nAuthorization: Bearer {tenant.key}\n"
    return send(server, f"{head}Content-Length: 14\n\n", b'{"wait": "5m"}')


def test_waiting_claims_hold_no_thread_or_connection_and_claim_nothing_once_their_caller_left(live, server):
    helpdesk(live)
    callers = [send_claim(server, live) for _ in range(150)]
    assert live.claim(wait="1s") == []

    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        assert cursor.fetchone()[0] < 50
    for caller in callers:
        caller.close()
    assert live.claim(wait="1s") == []
    live.add()

    assert len(live.claim()) == 1


def test_a_chunked_body_is_read(live):
    helpdesk(live)

    assert live.post("/queues/tickets/cases", content=iter([b'{"title":', b'"Chunked"}']))["cases"][0]["created"]


def test_a_body_past_the_limit_is_refused_before_it_is_sent(server):
    head = f"POST /api/v1/process HTTP/1.1\nHost: localhost\nContent-Length: {limits.REQUEST_BYTES + 1}\n\n"

    with send(server, head) as caller:
        assert caller.recv(100).startswith(b"HTTP/1.1 413")
