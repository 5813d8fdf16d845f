"""Transactions that retry a deadlock, named SQL, and database work from async code."""

import asyncio
import functools
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

import psycopg
from django.db import Error, InterfaceError, OperationalError, connection, transaction

Params = ParamSpec("Params")
Result = TypeVar("Result")

DEADLOCK_TRIES = 5
OUTAGE_ERRORS = (OperationalError, InterfaceError)


def is_outage(error: Exception) -> bool:
    """psycopg files a row that is too large under the same error as a lost connection, but that one will not pass."""
    return isinstance(error, OUTAGE_ERRORS) and not (getattr(error.__cause__, "sqlstate", None) or "").startswith("54")


def atomic(action: Callable[Params, Result]) -> Callable[Params, Result]:
    """Run in the caller's transaction, or in a new one that starts again if it deadlocks.

    A nested action takes no savepoint, so a caller that goes on after its refusal must take one.
    """

    @functools.wraps(action)
    def run(*args: Params.args, **kwargs: Params.kwargs) -> Result:
        if connection.in_atomic_block:
            return action(*args, **kwargs)
        tries = 0
        while True:
            try:
                with transaction.atomic():
                    return action(*args, **kwargs)
            except OperationalError as error:
                tries += 1
                if tries == DEADLOCK_TRIES or not isinstance(error.__cause__, psycopg.errors.DeadlockDetected):
                    raise
                time.sleep(random.uniform(0, 0.05))

    return run


def outlasting(seconds: float, work: Callable[[], Result]) -> Result:
    """Repeat `work`, which must be safe to repeat, while the database is away."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return work()
        except OUTAGE_ERRORS as error:
            connection.close()
            if not is_outage(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Statement:
    """SQL that is prepared once per connection. Django's own cursor cannot prepare."""

    def __init__(self, name: str, sql: str) -> None:
        self.name = name
        self.sql = sql.encode()

    def __call__(self, **params: object) -> list[tuple[Any, ...]]:
        connection.ensure_connection()
        with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
            # Binary results are parsed in C; Django's own loader for times in text is Python.
            cursor.execute(self.sql, params, prepare=True, binary=True)
            return cursor.fetchall() if cursor.rownumber is not None else []


def connection_params() -> dict[str, Any]:
    """Arguments for a bare psycopg connection to the same database, for LISTEN."""
    params = connection.get_connection_params()
    return {name: value for name, value in params.items() if name not in ("cursor_factory", "context")}


_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="database")


async def in_thread(work: Callable[Params, Result], *args: Params.args, **kwargs: Params.kwargs) -> Result:
    """Run database work on one of a few threads that keep their connections."""

    def run() -> Result:
        connection.close_if_unusable_or_obsolete()
        try:
            return work(*args, **kwargs)
        except Error:
            connection.close()
            raise

    return await asyncio.get_running_loop().run_in_executor(_threads, run)
