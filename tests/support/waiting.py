import threading
import time
from concurrent.futures import ThreadPoolExecutor

from django.db import connection


def eventually(check, seconds=30):
    """Poll until `check` returns something true. The limit only ends a test that has failed; it times nothing."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"Still {result!r} after {seconds} s"
        time.sleep(0.03)
    return result


def in_background(work):
    """Run on a thread with a database connection of its own. Returns a future."""

    def run():
        try:
            return work()
        finally:
            connection.close()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(run)
    pool.shutdown(wait=False)
    return future


def at_once(*jobs):
    """Release all jobs together, and return their results in order."""
    barrier = threading.Barrier(len(jobs))

    def after_barrier(job):
        def run():
            connection.ensure_connection()
            barrier.wait()
            return job()

        return run

    return [future.result() for future in [in_background(after_barrier(job)) for job in jobs]]


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0] > 0
