"""Keeps one django-q2 cluster alive.

A killed worker can take the task queue's lock with it and stall the rest in silence, and a killed sentinel leaves
orphans. So sweeps double as a heartbeat through the whole cluster, and on any trouble its whole tree is replaced.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress

from django.db import connections
from django_q.cluster import Cluster

from casework.dispatcher.broker import DutyBroker
from casework.supervisor import limit_memory, when_orphaned

logger = logging.getLogger(__name__)

STALE_SECONDS = 10
STOP_SECONDS = 10
WORKER_GIGABYTES = 2


def _run_cluster(broker: DutyBroker) -> None:
    os.setsid()
    limit_memory(WORKER_GIGABYTES)
    cluster = Cluster(broker)
    cluster.start()
    when_orphaned(lambda: os.killpg(0, signal.SIGKILL))
    # Polled: a join would wait for the sentinel's children too, which inherit its pipe.
    while cluster.sentinel.is_alive():
        time.sleep(0.2)


def guard_cluster(stop: threading.Event) -> None:
    while not stop.is_set():
        connections.close_all()
        broker = DutyBroker()
        tree = multiprocessing.get_context("fork").Process(target=_run_cluster, args=[broker])
        tree.start()
        assert tree.pid
        while not stop.wait(0.5):
            if not tree.is_alive() or time.monotonic() - broker.last_swept.value > STALE_SECONDS:
                logger.error("The dispatch cluster has died or stalled; starting a new one")
                break
        else:
            # Only its head gets the signal: sent to the whole group, it hangs the cluster.
            tree.terminate()
            deadline = time.monotonic() + STOP_SECONDS
            while tree.is_alive() and time.monotonic() < deadline:
                broker.wake()
                time.sleep(0.05)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(tree.pid, signal.SIGKILL)
        tree.kill()
        tree.join()
        broker.close()
