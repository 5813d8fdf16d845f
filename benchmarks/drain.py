"""How fast a backlog drains: a rules agent at concurrency 50 beside job queues, on one PostgreSQL.

Each contender gets a new database, filled before its workers start. The rate is the slope of its own stored count of
finished work, from the first finished item on, so start-up is left out.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

import httpx2
import psycopg

from casework.localdb.cluster import Cluster

HERE = Path(__file__).parent
CASEWORK = [sys.executable, "-m", "casework"]
LONGEST_DRAIN_SECONDS = 30
PROCESS = """
queues: {orders: {}}
agents:
  router:
    kind: rules
    consumes: [orders]
    concurrency: 50
    rules:
      - {when: data.n < 0, fail: {reason: Negative}}
      - complete: {}
"""

# Fills the database, then yields the commands of its workers.
Contender = Callable[[str, int], AbstractContextManager[list[list[str]]]]


@contextmanager
def running(command: list[str], dsn: str) -> Iterator[None]:
    with subprocess.Popen(command, env=os.environ | {"DATABASE_URL": dsn}) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def casework(dsn: str, cases: int) -> Iterator[list[list[str]]]:
    create = [*CASEWORK, "workspace", "create", "bench", "--owner", "owner@bench.example", "--json"]
    key = json.loads(subprocess.check_output(create, env=os.environ | {"DATABASE_URL": dsn}))["api_key"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    api = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}/api/v1",
        headers={"Authorization": f"Bearer {key}"},
        transport=httpx2.HTTPTransport(retries=8),
        timeout=60,
    )
    with running([*CASEWORK, "web", "--port", str(port)], dsn), running([*CASEWORK, "runner"], dsn), api:
        api.post("/process", content=PROCESS).raise_for_status()
        for start in range(0, cases, 1000):
            batch = [{"title": f"Order {n}", "key": str(n), "data": {"n": n}} for n in range(start, start + 1000)]
            api.post("/queues/orders/cases", json={"cases": batch}).raise_for_status()
        yield [[*CASEWORK, "dispatcher"]]


@contextmanager
def peer(script: str, workers: int, dsn: str, jobs: int) -> Iterator[list[list[str]]]:
    command = [str(HERE / ".venv/bin/python"), str(HERE / "peers" / script)]
    subprocess.run([*command, "fill", dsn, str(jobs)], check=True)
    yield [[*command, "work", dsn]] * workers


CONTENDERS: dict[str, tuple[Contender, str]] = {
    "Casework": (casework, "queues_case WHERE status = 'completed'"),
    "PgQueuer, limit 50": (partial(peer, "with_pgqueuer.py", 1), "pgqueuer_log WHERE status = 'successful'"),
    "Procrastinate": (partial(peer, "with_procrastinate.py", 2), "procrastinate_jobs WHERE status = 'succeeded'"),
}


def drain_rate(contender: Contender, finished_rows: str, dsn: str, size: int) -> float:
    with contender(dsn, size) as workers, psycopg.connect(dsn, autocommit=True) as database, ExitStack() as stack:

        def finished_after(seconds: float) -> int:
            time.sleep(seconds)
            return database.execute(f"SELECT count(*) FROM {finished_rows}").fetchall()[0][0]

        database.execute("ANALYZE")
        for command in workers:
            stack.enter_context(running(command, dsn))
        while not (first := finished_after(0.02)):
            pass
        began, last = time.monotonic(), first
        while last < size and time.monotonic() - began < LONGEST_DRAIN_SECONDS:
            last = finished_after(0.1)
        return (last - first) / (time.monotonic() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thousands", type=int, default=20, help="size of the backlog")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rates: dict[str, list[float]] = {name: [] for name in CONTENDERS}
    with tempfile.TemporaryDirectory() as folder, (cluster := Cluster(Path(folder))).in_use():
        os.environ["CASEWORK_DATA_DIR"] = folder
        with psycopg.connect(cluster.url, autocommit=True) as admin:
            print(f"PostgreSQL {admin.info.parameter_status('server_version')}, {os.cpu_count()} cores")
            for _ in range(options.rounds):
                for name, (contender, finished_rows) in CONTENDERS.items():
                    admin.execute("CREATE DATABASE bench")
                    dsn = cluster.url.removesuffix("postgres") + "bench"
                    rates[name].append(drain_rate(contender, finished_rows, dsn, options.thousands * 1000))
                    admin.execute("DROP DATABASE bench WITH (FORCE)")
    ours = statistics.median(rates["Casework"])
    for name, measured in rates.items():
        median, each = statistics.median(measured), ", ".join(f"{rate:,.0f}" for rate in measured)
        print(f"{name:20} {median:7,.0f}/s   Casework is {ours / median:4.1f}x   ({each})")


if __name__ == "__main__":
    main()
