"""Whether a connection answers, for alerts."""

from django.db.models import F

from agents.connections.models import Connection


def note_failure(connection: Connection, why: str) -> None:
    Connection.objects.filter(id=connection.id).update(failures_in_a_row=F("failures_in_a_row") + 1, last_failure=why)


def note_success(connection: Connection) -> None:
    if connection.failures_in_a_row:
        Connection.objects.filter(id=connection.id).update(failures_in_a_row=0, last_failure="")
