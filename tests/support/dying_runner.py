"""A runner that is killed at a chosen moment. It forks for each turn, so that libraries load only once.

Each line of input starts one turn, in which a child carries the runs that are waiting. A number arms the kill: it
comes at that moment, counting two for each commit (just before and just after). The reply is "died" or "lived".
"""

import asyncio
import multiprocessing
import os
import signal
import sys

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "casework.settings"
django.setup()

import genai_prices.data  # noqa: E402, F401
import pydantic_ai.models.openai  # noqa: E402, F401
from django.db.backends.base.base import BaseDatabaseWrapper  # noqa: E402

import agents.connections.mcp_calls  # noqa: E402
import agents.runner.model_run  # noqa: E402, F401
from agents.engine import claiming  # noqa: E402
from agents.runner.service import Runner  # noqa: E402
from core import db, outbound  # noqa: E402

outbound.tls_context()
countdown = multiprocessing.RawValue("i", 0)
commit = BaseDatabaseWrapper.commit


def moment():
    countdown.value -= 1
    if countdown.value == 0:
        os.kill(os.getpid(), signal.SIGKILL)


def commit_between_moments(connection):
    moment()
    commit(connection)
    moment()


async def carry():
    for hold in await db.in_thread(claiming.take_for_runner, limit=10):
        await Runner().work(hold)


BaseDatabaseWrapper.commit = commit_between_moments
for line in sys.stdin:
    if line.strip():
        countdown.value = int(line)
    child = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(carry()))
    child.start()
    child.join()
    print({0: "lived", -signal.SIGKILL: "died"}[child.exitcode], flush=True)
