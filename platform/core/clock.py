"""Time is the database's, so hosts never disagree, plus an offset that tests move."""

from datetime import datetime

from django.db import connection, models


class Now(models.Func):
    template = "casework_now()"
    output_field = models.DateTimeField()


def now() -> datetime:
    with connection.cursor() as cursor:
        cursor.execute("SELECT casework_now()")
        time: datetime = cursor.fetchone()[0]
    return time
