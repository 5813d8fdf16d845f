"""PgQueuer limited to 50, with no-op jobs and their history kept. Arguments: fill DSN JOBS, or work DSN."""

import sys

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, Queries, QueueManager


async def main(action: str, dsn: str, jobs: str = "0") -> None:
    queries = Queries(AsyncpgDriver(await asyncpg.connect(dsn)))
    if action == "fill":
        await queries.install()
        for _ in range(0, int(jobs), 1000):
            await queries.enqueue(["noop"] * 1000, [b"0"] * 1000, [0] * 1000)
        return
    manager = QueueManager(queries)

    @manager.entrypoint("noop", concurrency_limit=50)
    async def noop(job: object) -> None:
        pass

    await manager.run(batch_size=50)


uvloop.run(main(*sys.argv[1:]))
