"""What webhooks cost: deliveries per second of the dispatcher's CPU, an idle pass, and the wait beside bad ones.

It calls the dispatcher's pass in this process, on a new database. The receiver is another process, on loopback.
"""

import argparse
import asyncio
import multiprocessing
import os
import socket
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any

import django
from django.db import connection


def receive(listener: socket.socket, arrivals: Any) -> None:
    """Answers at once, except under /hang. Counts what arrives under /count."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(head.partition(b"Content-Length: ")[2].split()[0]))
                arrivals.value += head.startswith(b"POST /count")
                if not head.startswith(b"POST /hang"):
                    writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(serve())


def wait_for_stragglers() -> None:
    from casework.notices.webhooks.duties import STRAGGLERS

    for thread in threading.enumerate():
        if thread.name == STRAGGLERS:
            thread.join()


def measure(url: str, arrivals: Any, events: int, workspaces: int) -> None:
    from agents.engine.adding import add_cases
    from casework.notices.webhooks import duties, turns
    from casework.notices.webhooks.managing import save_webhook
    from casework.notices.webhooks.specs import WebhookSpec
    from queues.models import Queue
    from queues.new_cases import NewCase
    from workspaces.actor import Actor
    from workspaces.models import Workspace

    def tenant(slug: str, *paths: str) -> Callable[[int], None]:
        actor = Actor.platform(Workspace.objects.create(slug=slug, name=slug))
        queue = Queue.objects.create(workspace=actor.workspace, slug="orders", name="Orders")
        for number, path in enumerate(paths):
            save_webhook(actor=actor, slug=f"hook-{number}", spec=WebhookSpec(url=url + path))

        def add(cases: int) -> None:
            for start in range(0, cases, 1000):
                batch = [NewCase(title=f"Order {n}") for n in range(start, min(cases, start + 1000))]
                add_cases(actor=actor, queue=queue, cases=batch)

        return add

    def pass_until(total: int) -> None:
        while arrivals.value < total:
            duties.deliver()
            time.sleep(0.01)
        connection.close()

    def settle() -> None:
        while turns.ready_webhooks():
            duties.deliver()
            wait_for_stragglers()

    add = tenant("healthy", "/count")
    add(events)
    cpu, seconds = time.process_time(), time.monotonic()
    settle()
    cpu, seconds = time.process_time() - cpu, time.monotonic() - seconds
    assert arrivals.value == events
    print(f"{events:,} deliveries: {events / cpu:,.0f} per second of CPU, {events / seconds:,.0f} per second")

    for number in range(workspaces):
        tenant(f"idle-{number}", "/")(1)
    settle()
    passes = []
    for _ in range(30):
        began = time.monotonic()
        duties.deliver()
        passes.append(time.monotonic() - began)
    print(f"An idle pass over {workspaces:,} workspaces with a webhook each: {statistics.median(passes) * 1e3:.1f} ms")

    tenant("troubled", "/", *["/hang"] * 5)(events)
    delays = []
    for _ in range(5):
        total = arrivals.value + 1
        add(1)
        passing = threading.Thread(target=pass_until, args=[total])
        began = time.monotonic()
        passing.start()
        while arrivals.value < total:
            time.sleep(0.002)
        delays.append(time.monotonic() - began)
        passing.join()
    print(f"Longest wait beside one busy and five hanging webhooks, {events:,} events each: {max(delays):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--workspaces", type=int, default=1_000)
    options = parser.parse_args()
    listener, arrivals = socket.create_server(("127.0.0.1", 0), backlog=1024), multiprocessing.RawValue("i", 0)
    receiver = multiprocessing.get_context("fork").Process(target=receive, args=[listener, arrivals], daemon=True)
    receiver.start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"CASEWORK_DATA_DIR": folder, "CASEWORK_PRIVATE_HOSTS": "127.0.0.1"}
        os.environ["DJANGO_SETTINGS_MODULE"] = "casework.settings"
        django.setup()
        from casework import places, startup
        from casework.localdb.cluster import Cluster

        with Cluster(places.data_dir()).in_use():
            startup.migrate()
            measure(f"http://127.0.0.1:{listener.getsockname()[1]}", arrivals, options.events, options.workspaces)
            receiver.kill()
            wait_for_stragglers()


if __name__ == "__main__":
    main()
