"""How fast the Python client drains a backlog with a handler that does nothing, and how fast a command starts."""

import argparse
import json
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time

from casework_client import Client

CASEWORK = [sys.executable, "-m", "casework"]


def drain(client: Client, concurrency: int, cases: int) -> str:
    name = f"at-{concurrency}"
    agent = {"kind": "worker", "consumes": [name], "concurrency": concurrency}
    client.api.post("/process", {"queues": {name: {}}, "agents": {name: agent}})
    client.add_many(name, ({"title": f"Order {n}", "data": {"n": n}} for n in range(cases)))
    began, cpu = time.monotonic(), time.process_time()
    client.work(name, lambda case: case.complete(), concurrency=concurrency, until_idle=True)
    seconds, cpu = time.monotonic() - began, time.process_time() - cpu
    assert client.counts(name)["completed"] == cases
    return (
        f"concurrency {concurrency:4}: {cases / seconds:6,.0f} cases/s, {cpu / cases * 1e6:5,.0f} µs of client CPU each"
    )


def time_command(environment: dict[str, str]) -> str:
    walls, before = [], resource.getrusage(resource.RUSAGE_CHILDREN)
    for _ in range(9):
        began = time.monotonic()
        subprocess.run([*CASEWORK, "queues", "list"], env=environment, check=True, capture_output=True)
        walls.append(time.monotonic() - began)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / len(walls)
    return f"casework queues list: {statistics.median(walls):.2f} s from start to exit, {cpu:.2f} s of CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000, help="at the highest concurrency; fewer at the others")
    parser.add_argument("--port", type=int, default=0)
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", options.port)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"CASEWORK_DATA_DIR": folder, "DATABASE_URL": ""}
        serve = [*CASEWORK, "serve", "--port", str(port)]
        with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                next(line for line in server.stdout if "is ready" in line)
                create = [*CASEWORK, "workspace", "create", "bench", "--owner", "owner@bench.example", "--json"]
                url, key = (
                    f"http://127.0.0.1:{port}",
                    json.loads(subprocess.check_output(create, env=environment))["api_key"],
                )
                for concurrency, share in ((1, 50), (10, 5), (50, 1), (200, 1)):
                    print(drain(Client(url, key), concurrency, options.cases // share), flush=True)
                print(time_command(environment | {"CASEWORK_URL": url, "CASEWORK_API_KEY": key}))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
