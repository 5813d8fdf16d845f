"""Runs web, dispatcher and runner as children, starts again any that dies, and stops them all on a signal."""

import logging
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPConnection

from casework.localdb.cluster import Cluster
from casework.localdb.programs import LocalDatabaseError

logger = logging.getLogger(__name__)

STOP_SECONDS = 15
RESTART_SECONDS = 1


def stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    return stop


def when_orphaned(act: Callable[[], None]) -> None:
    """A parent that is killed outright cannot stop its children, so they watch for it."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        act()

    threading.Thread(target=watch, name="orphan-watch", daemon=True).start()


def limit_memory(gigabytes: int) -> None:
    """CEL bounds steps but not memory: a short expression can double a text until the host runs out."""
    if sys.platform == "linux":
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (gigabytes * 1024**3, resource.getrlimit(resource.RLIMIT_DATA)[1]))


def _is_healthy(listener: socket.socket) -> bool:
    host, port = listener.getsockname()[:2]
    web = HTTPConnection({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port, timeout=1)
    try:
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    except OSError:
        return False
    finally:
        web.close()


def supervise(
    listener: socket.socket, cluster: Cluster | None, stop: threading.Event, on_ready: Callable[[], None]
) -> None:
    """The listening socket stays open here, so requests wait while the web process restarts."""

    def start(role: str) -> subprocess.Popen[bytes]:
        handed = [listener.fileno()] if role == "web" else []
        # -P keeps the working folder off the import path, where a user's own "agents" folder would shadow ours.
        command = [sys.executable, "-P", "-m", "casework", role, "--supervised", *(f"--fd={fd}" for fd in handed)]
        return subprocess.Popen(command, pass_fds=handed, stdin=subprocess.DEVNULL, start_new_session=True)

    children = {role: start(role) for role in ("web", "dispatcher", "runner")}
    announced = False
    try:
        while not stop.wait(RESTART_SECONDS if announced else 0.05):
            if not announced and (announced := _is_healthy(listener)):
                on_ready()
            for role, child in children.items():
                if child.poll() is not None:
                    logger.error("The %s process ended with status %s; starting it again", role, child.returncode)
                    children[role] = start(role)
            if cluster is not None:
                try:
                    cluster.start()
                except LocalDatabaseError as error:
                    logger.error("%s", error)
    finally:
        for child in children.values():
            child.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        for child in children.values():
            try:
                child.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
