from enum import StrEnum

from django.db import models
from django.db.models import Q

from agents.models.set_up import Agent, Revision
from core.fields import JsonTextField
from queues.models import UNCHECKED, exactly_when


class RunStatus(StrEnum):
    # Only a running run holds a slot.
    RUNNING = "running"
    WAITING = "waiting"
    # Answered or interrupted, and in line for a slot.
    READY = "ready"
    COMPLETED = "completed"
    FAILED = "failed"
    POSTPONED = "postponed"
    HANDED_OVER = "handed_over"
    CANCELED = "canceled"
    LOST = "lost"
    RELEASED = "released"


OPEN_RUN = (RunStatus.RUNNING, RunStatus.WAITING, RunStatus.READY)


class Run(models.Model):
    id = models.UUIDField(primary_key=True)
    workspace_id = models.UUIDField()
    agent = models.ForeignKey(Agent, related_name="+", **UNCHECKED)
    revision = models.ForeignKey(Revision, related_name="+", **UNCHECKED)
    case_id = models.UUIDField()
    # The person who took it, for a people agent.
    user_id = models.UUIDField(null=True)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    # None while nobody carries it. Not indexed, so that renewing it writes to no index.
    lease_expires_at = models.DateTimeField(null=True)
    lease = models.DurationField()
    attempt = models.IntegerField()
    status = models.TextField()
    # What a worker sent and the state it left, to give the same answer if it settles again.
    receipt = JsonTextField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["agent"], name="run_slots", condition=Q(status="running")),
            models.Index(fields=["agent", "status", "id"], name="run_list", condition=Q(ended_at__isnull=False)),
            models.Index(fields=["agent", "id"], name="run_line", condition=Q(status="ready")),
        ]
        constraints = [
            models.UniqueConstraint(name="one_open_run_per_case", fields=["case_id"], condition=Q(ended_at=None)),
            exactly_when("open_run_has_not_ended", Q(status__in=[s.value for s in OPEN_RUN]), Q(ended_at=None)),
        ]


class Starts(models.Model):
    """One claim by an agent with a rate limit. The totals run on, so two rows give the number of runs in a window."""

    pk = models.CompositePrimaryKey("agent_id", "total")
    workspace_id = models.UUIDField()
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    total = models.BigIntegerField()
    runs = models.IntegerField()
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["agent", "at", "total"], name="starts_window")]
