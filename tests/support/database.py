from datetime import timedelta

from django.apps import apps
from django.db import connection
from django.db.models import Count, F
from django.utils import timezone

from core import db, durations, pulses
from core.models import Installation, Pulse
from queues.counts import counts
from queues.models import Case, Queue

KEPT = ("auth.Permission", "contenttypes.ContentType")


def empty_tables():
    @db.atomic
    def delete_all():
        models = [model for model in apps.get_models(include_auto_created=True) if model._meta.label not in KEPT]
        tables = [model._meta.db_table for model in models if model not in (Installation, Pulse)]
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")
            cursor.execute("; ".join(f"DELETE FROM {table}" for table in tables))
        Installation.objects.update(clock_offset=timedelta())

    db.outlasting(10, delete_all)


def let_pass(duration):
    """Move the clock of every process forward."""
    Installation.objects.update(clock_offset=F("clock_offset") + durations.parse(duration))


def pretend_up_for(duration, roles=tuple(pulses.Role)):
    """For tests that call the sweeps themselves, with no real process beating."""
    Pulse.objects.all().delete()
    now = timezone.now()
    until = now + timedelta(minutes=10)
    Pulse.objects.bulk_create(Pulse(role, until - durations.parse(duration), until) for role in roles)


def assert_counts_match_rows():
    for queue_id, counted in counts(list(Queue.objects.values_list("id", flat=True))).items():
        rows = dict(Case.objects.filter(queue_id=queue_id).values_list("status").annotate(Count("id")))
        assert {status: cases for status, cases in counted.items() if cases} == rows
