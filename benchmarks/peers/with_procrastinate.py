"""Procrastinate with no-op jobs and their history kept. Arguments: fill DSN JOBS, or work DSN."""

import logging
import sys

import procrastinate

logging.getLogger("procrastinate").setLevel(logging.ERROR)
action, dsn = sys.argv[1:3]
if action == "fill":
    app = procrastinate.App(connector=procrastinate.SyncPsycopgConnector(conninfo=dsn))
else:
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=dsn, max_size=10))


@app.task(name="noop")
async def noop(n: int) -> None:
    pass


if action == "fill":
    with app.open():
        app.schema_manager.apply_schema()
        for start in range(0, int(sys.argv[3]), 1000):
            noop.batch_defer(*({"n": n} for n in range(start, start + 1000)))
else:
    app.run_worker(concurrency=10, delete_jobs="never")
