"""How fast the console's pages answer with a million cases in one workspace, and how long a bulk retry takes.

The cases are added through the API and worked by real agents. Give --folder to keep them for the next run.
"""

import argparse
import json
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2

CASEWORK = [sys.executable, "-m", "casework"]
PROCESS = """
queues: {orders: {}, returns: {}}
agents:
  router:
    kind: rules
    consumes: [orders]
    hands_over_to: [specialist]
    rules:
      - {when: data.n % 40 == 1, fail: {reason: "There is no account {{ data.n }}."}}
      - {when: data.n % 40 == 2, fail: {reason: "No carrier ships to {{ data.country }}."}}
      - {when: data.n % 100 == 3, fail: {reason: The price is missing.}}
      - {when: data.n % 50 == 4, postpone: {until: 30d}}
      - {when: data.n % 20 == 5, handover: {to: specialist}}
      - complete: {}
  specialist: {kind: rules, rules: [{complete: {}}]}
  warehouse: {kind: worker, consumes: [returns]}
"""
GOODS = ("chairs", "desks", "lamps", "shelves", "monitors", "cables", "printers", "sofas")
ORDERS = "queues/orders/"
PAGES = {
    "Home": "",
    "Queue": ORDERS,
    "Queue, by status": ORDERS + "?status=failed",
    "Queue, by a label": ORDERS + "?label=gift",
    "Queue, by a rare label": ORDERS + "?label=rare",
    "Queue, by a rare priority": ORDERS + "?priority=high",
    "Queue, by an agent with none": ORDERS + "?agent=warehouse",
    "Queue, by a cause with none": ORDERS + "?cause=credential",
    "Queue, by dates with none": ORDERS + "?created_to=2020-01-01",
    "Queue, by closing dates with none": ORDERS + "?closed_to=2020-01-01",
    "Queue, by a common value": ORDERS + "?data.country=FR",
    "Queue, by a rare value": ORDERS + "?data.customer=C-{n}",
    "Queue, by a range": ORDERS + "?min.amount=900",
    "Queue, by a range with none": ORDERS + "?min.amount=5000",
    "Queue, overdue": "queues/returns/?due=overdue",
    "Queue, at risk": "queues/returns/?due=at_risk",
    "Search, a common word": ORDERS + "?search=lamps",
    "Search, a rare word": ORDERS + "?search={n}",
    "Search, common only elsewhere": ORDERS + "?search=return",
    "Search, two words never together": ORDERS + "?search=lamps+desks",
    "Case": "cases/{case}/",
    "Case, waiting": "cases/{waiting}/",
    "Lineage": "lineage/?case={case}",
    "Runs": "runs/",
    "Runs, by agent and status": "runs/?agent=specialist&status=failed",
    "Failures": "failures/",
    "Dashboard": "dashboard/",
    "Dashboard, last hour": "dashboard/?period=1h",
    "Process map": "map/",
    "Alerts": "alerts/",
}


def casework(*arguments: str) -> str:
    return subprocess.check_output([*CASEWORK, *arguments], text=True)


@contextmanager
def server() -> Iterator[httpx2.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*CASEWORK, "serve", "--port", str(port)], stdout=subprocess.DEVNULL) as process:
        try:
            transport = httpx2.HTTPTransport(retries=9)
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", transport=transport, timeout=120) as http:
                http.get("/healthz")
                yield http
        finally:
            process.terminate()


def new_case(n: int, noun: str) -> dict[str, object]:
    chance = random.Random(n)
    data = {"n": n, "customer": f"C-{chance.randrange(200_000)}", "amount": chance.randrange(1, 1000)}
    return {
        "title": f"{noun} of {chance.choice(GOODS)}",
        "key": str(n),
        "data": data | {"country": chance.choice(("DE", "FR", "NL", "US"))},
        "labels": ["rare"] if n % 100_000 == 7 else ["gift"] if n % 10 == 0 else [],
        "priority": "high" if n % 100_000 == 9 else "normal",
        "due_at": "2w" if noun == "Return" else None,
    }


def counts(http: httpx2.Client) -> dict[str, int]:
    return http.get("/api/v1/queues/orders").json()["counts"]


def fill(http: httpx2.Client, thousands: int) -> None:
    http.post("/api/v1/process", content=PROCESS).raise_for_status()
    for thousand in range(thousands):
        queue, noun = ("returns", "Return") if thousand % 10 == 9 else ("orders", "Order")
        cases = [new_case(n, noun) for n in range(thousand * 1000, thousand * 1000 + 1000)]
        http.post(f"/api/v1/queues/{queue}/cases", json={"cases": cases}).raise_for_status()
    while counts(http)["pending"]:
        time.sleep(1)


def report(name: str, times: list[float]) -> None:
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{name:36} p50 {statistics.median(times):6.0f} ms   p95 {p95:6.0f} ms", flush=True)


def time_pages(http: httpx2.Client, rounds: int, only: str) -> None:
    def newest(queue: str) -> str:
        return http.get(f"/api/v1/queues/{queue}/cases?limit=1").json()["results"][0]["id"]

    link = re.search(r"/sign-in/\S+", casework("sign-in-link", "owner@bench.example"))[0]
    http.get(link)
    http.post(link, headers={"X-CSRFToken": http.cookies["casework_csrf"]})
    ids = {"case": newest("orders"), "waiting": newest("returns")}
    for name, path in PAGES.items():
        if re.search(only, name):
            times = []
            for _ in range(rounds + 1):
                began = time.monotonic()
                http.get("/w/bench/" + path.format(**ids, n=random.randrange(1000, 200_000))).raise_for_status()
                times.append((time.monotonic() - began) * 1000)
            report(name, times[1:])


def time_retry(http: httpx2.Client) -> None:
    http.post("/api/v1/agents/router/pause")
    began = time.monotonic()
    action = http.post("/api/v1/queues/orders/bulk", json={"action": "retry", "filter": {"status": "failed"}}).json()
    while (action := http.get(f"/api/v1/bulk/{action['id']}").json())["status"] == "running":
        time.sleep(0.1)
    print(f"Retried {action['changed']:,} failed cases in {time.monotonic() - began:.1f} s")
    http.post("/api/v1/agents/router/resume")
    began, times = time.monotonic(), []
    while counts(http)["pending"]:
        times.append(http.get("/w/bench/" + ORDERS).raise_for_status().elapsed.total_seconds() * 1000)
        time.sleep(0.2)
    report(f"Queue, while {action['changed'] / (time.monotonic() - began):,.0f} a second close", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thousands", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--only", default="", help="a pattern for the names of the pages to time")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        os.environ["CASEWORK_DATA_DIR"] = str(folder)
        with server() as http:
            if is_new := not (made := folder / "bench.json").exists():
                made.write_text(casework("workspace", "create", "bench", "--owner", "owner@bench.example", "--json"))
            http.headers["Authorization"] = f"Bearer {json.loads(made.read_text())['api_key']}"
            if is_new:
                fill(http, options.thousands)
            time_pages(http, options.rounds, options.only)
            if not options.only:
                time_retry(http)


if __name__ == "__main__":
    main()
