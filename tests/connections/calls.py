import asyncio
from concurrent.futures import ThreadPoolExecutor

from agents.connections.calling import call_tool
from agents.connections.models import Connection


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def stored(slug="bank"):
    return Connection.objects.get(slug=slug)


def call(tool, /, **arguments):
    """On the only connection there is."""
    return run(call_tool(Connection.objects.get(), tool, arguments, idempotency_key="key-1"))
