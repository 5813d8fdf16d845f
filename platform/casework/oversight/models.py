from enum import StrEnum

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.connections.models import Connection
from agents.models import Agent
from core.fields import JsonTextField
from queues.models import Queue
from workspaces.models import ApiKey, Membership, Workspace, WorkspaceRow


class SavedView(WorkspaceRow):
    """A named filter of one queue, for all who see that queue."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="views")
    author = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")
    name = models.TextField()
    filter = JsonTextField()
    columns = ArrayField(models.TextField())

    class Meta:
        constraints = [models.UniqueConstraint(name="view_name_is_unique", fields=["queue", "name"])]


class FailureOwner(WorkspaceRow):
    """Who looks after one kind of failure in a queue, including the cases that fail that way later."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="+")
    cause = models.TextField()
    pattern = models.TextField()
    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_owner_per_failure", fields=["queue", "cause", "pattern"])]


class BulkAction(WorkspaceRow):
    class Status(StrEnum):
        # Counted, and waiting for a go-ahead.
        DRAFT = "draft"
        RUNNING = "running"
        DONE = "done"
        STOPPED = "stopped"

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="+")
    author = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")
    api_key = models.ForeignKey(ApiKey, models.SET_NULL, null=True, related_name="+")
    order = JsonTextField()
    status = models.TextField(default=Status.DRAFT.value)
    # Why it was stopped.
    reason = models.TextField(default="")
    total = models.PositiveIntegerField(default=0)
    # Cases that matched but that it will not touch, by why.
    left_out = JsonTextField(default=dict)
    changed = models.PositiveIntegerField(default=0)
    # Cases that had moved on by their turn, or that refused the change.
    skipped = models.PositiveIntegerField(default=0)
    first_refusal = models.TextField(default="")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [
            models.Index(fields=["updated_at"], name="bulk_turn", condition=models.Q(status__in=["draft", "running"]))
        ]


class BulkChunk(models.Model):
    """Cases that a bulk action has yet to touch. Changing them and deleting the chunk commit together."""

    pk = models.CompositePrimaryKey("action_id", "number")
    workspace_id = models.UUIDField()
    action = models.ForeignKey(BulkAction, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField()
    case_ids = ArrayField(models.UUIDField())


class AlertKind(models.TextChoices):
    BACKLOG_GROWING = "backlog_growing"
    OLDEST_CASE = "oldest_case", "A case has waited too long"
    DEADLINE_AT_RISK = "deadline_at_risk"
    FAILURES_SPIKING = "failures_spiking"
    NO_CONSUMER = "no_consumer"
    NO_LIVE_WORKER = "no_live_worker"
    CONNECTION_BROKEN = "connection_broken"
    BUDGET_NEARLY_SPENT = "budget_nearly_spent"


class Alert(WorkspaceRow):
    """One incident, from when it was noticed to its all-clear."""

    kind = models.TextField(choices=AlertKind)
    # The id of its queue, agent or connection, or else of its workspace.
    subject_id = models.UUIDField()
    queue = models.ForeignKey(Queue, models.CASCADE, null=True, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    connection = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="+")
    title = models.TextField()
    text = models.TextField()
    # The page that shows why, within the workspace.
    path = models.TextField()
    last_seen_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_alert_per_incident", fields=["subject_id", "kind"], condition=models.Q(cleared_at=None)
            )
        ]


class AlertSettings(WorkspaceRow):
    """The workspace's or, with a queue, that queue's own. With no row, every alert is on."""

    queue = models.ForeignKey(Queue, models.CASCADE, null=True, related_name="+")
    off = ArrayField(models.TextField(), default=list)
    max_wait = models.DurationField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_alert_setting", fields=["workspace", "queue"], nulls_distinct=False)
        ]


class AlertRound(models.Model):
    """When a workspace is next looked at. Moving that on is how one host claims the look."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="+")
    due_at = models.DateTimeField()
