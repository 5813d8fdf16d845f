"""What every command needs first: a database that is running and up to date, and Django."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from casework import places
from casework.localdb.cluster import Cluster

MIGRATION_LOCK = 0x63617365


@contextmanager
def database() -> Iterator[Cluster | None]:
    """Yields the local database, unless DATABASE_URL names another."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "casework.settings"
    with ExitStack() as stack:
        cluster = None
        if not os.environ.get("DATABASE_URL"):
            cluster = Cluster(places.data_dir())
            stack.enter_context(cluster.in_use())
            os.environ["DATABASE_URL"] = cluster.url
        yield cluster


def migrate() -> None:
    """Safe when several processes start at once."""
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from queues import feed

    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        feed.continue_after_restore()
    finally:
        connection.close()


@contextmanager
def application(*, migrated: bool = False) -> Iterator[Cluster | None]:
    import django

    with database() as cluster:
        django.setup()
        if not migrated:
            migrate()
        yield cluster
