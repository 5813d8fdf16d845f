from enum import StrEnum

from django.db import models
from django.db.models import Q

from core.fields import JsonTextField
from queues.models import UNCHECKED, Queue, exactly_when
from workspaces.models import WorkspaceRow


class Agent(WorkspaceRow):
    slug = models.TextField()
    live_revision = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    # Copied from the live revision, for SQL to read.
    name = models.TextField()
    kind = models.TextField()
    concurrency = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(name="agent_slug_is_unique", fields=["workspace", "slug"])]


class Revision(WorkspaceRow):
    """One version of an agent's set-up. Its spec never changes, so processes cache it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    kind = models.TextField()
    spec = JsonTextField()
    author = models.TextField()
    # A draft has none.
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="revision_number_is_unique", fields=["agent", "number"])]


class Assignment(WorkspaceRow):
    """An agent's link to a queue, as its live revision has it."""

    class Role(StrEnum):
        CONSUMER = "consumer"
        PRODUCER = "producer"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="assignments")
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="assignments")
    role = models.TextField()
    trigger = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_trigger_per_queue", fields=["queue"], condition=Q(trigger=True)),
            models.UniqueConstraint(name="producer_or_consumer", fields=["agent", "queue"]),
            models.CheckConstraint(name="only_consumers_trigger", condition=Q(trigger=False) | Q(role="consumer")),
        ]


class RunStatus(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    POSTPONED = "postponed"
    HANDED_OVER = "handed_over"
    CANCELED = "canceled"
    LOST = "lost"
    RELEASED = "released"


class Run(models.Model):
    id = models.UUIDField(primary_key=True)
    workspace_id = models.UUIDField()
    agent = models.ForeignKey(Agent, related_name="+", **UNCHECKED)
    revision = models.ForeignKey(Revision, related_name="+", **UNCHECKED)
    case_id = models.UUIDField()
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    # None while a model run waits for a runner. Not indexed, so that renewing it writes to no index.
    lease_expires_at = models.DateTimeField(null=True)
    lease = models.DurationField()
    attempt = models.IntegerField()
    status = models.TextField()
    # What a worker sent and the state it left, to give the same answer if it settles again.
    receipt = JsonTextField(null=True)

    class Meta:
        indexes = [models.Index(fields=["agent"], name="run_slots", condition=Q(status="running"))]
        constraints = [
            models.UniqueConstraint(name="one_open_run_per_case", fields=["case_id"], condition=Q(ended_at=None)),
            exactly_when("open_run_has_not_ended", Q(status="running"), Q(ended_at=None)),
        ]


class Step(WorkspaceRow):
    """One entry in a model run's transcript."""

    class Kind(StrEnum):
        REPLY = "reply"
        TOOL = "tool"
        REMINDER = "reminder"

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.TextField()
    content = JsonTextField()
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    # In US dollars; None where the model's price is unknown.
    cost = models.DecimalField(max_digits=18, decimal_places=9, null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="step_number_is_unique", fields=["run", "number"])]
