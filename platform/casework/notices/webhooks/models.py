from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from core.fields import JsonTextField
from workspaces.models import WorkspaceRow


class Webhook(WorkspaceRow):
    """An address that is told of events, and how far it has been told."""

    class Kind(models.TextChoices):
        SIGNED = "signed", "Signed webhook"
        SLACK = "slack", "Slack"
        TEAMS = "teams", "Microsoft Teams"

    slug = models.TextField()
    kind = models.TextField(choices=Kind)
    sealed_url = models.TextField()
    # As much of the URL as may be shown.
    address = models.TextField()
    sealed_secret = models.TextField(default="")
    sealed_old_secret = models.TextField(default="")
    old_secret_until = models.DateTimeField(null=True)
    # Empty, these mean every type, and every queue that is not restricted.
    event_types = ArrayField(models.TextField(), default=list)
    queue_ids = ArrayField(models.UUIDField(), default=list)
    include_data = models.BooleanField(default=False)
    off_at = models.DateTimeField(null=True)
    off_reason = models.TextField(default="")

    # A cursor of `queues.feed`: the events up to here have their deliveries.
    feed_position = models.BigIntegerField()
    feed_case = models.UUIDField(default=UUID(int=0))
    feed_seq = models.IntegerField(default=0)
    # When its next delivery is due, if any waits, and the time before which it is left alone all the same.
    due_at = models.DateTimeField(null=True)
    quiet_until = models.DateTimeField(null=True)
    # The turns that have failed since the last success.
    failures = models.PositiveIntegerField(default=0)
    failing_since = models.DateTimeField(null=True)
    last_error = models.TextField(default="")
    delivered_at = models.DateTimeField(null=True)
    # How many deliveries its last turn got through.
    pace = models.PositiveIntegerField(default=0)
    # The turn that holds it, so that no two dispatchers send the same delivery, and when the latest turn began.
    turn = models.UUIDField(null=True)
    turn_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="webhook_slug_is_unique", fields=["workspace", "slug"])]

    @property
    def is_chat(self) -> bool:
        return self.kind != self.Kind.SIGNED

    @property
    def status(self) -> str:
        return "off" if self.off_at else "failing" if self.failures else "on"


class Delivery(models.Model):
    """One event for one webhook. Its body is made as it is sent, so a queue restricted meanwhile stays in."""

    outlives_its_case = True

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        SKIPPED = "skipped"

    id = models.UUIDField(primary_key=True)
    workspace_id = models.UUIDField()
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    created_at = models.DateTimeField()
    event_id = models.UUIDField()
    type = models.TextField()
    # A test has none of these three.
    queue_id = models.UUIDField(null=True)
    case_id = models.UUIDField(null=True)
    seq = models.IntegerField(null=True)
    # An alert has no event to be read from: its title, text, path and data.
    said = JsonTextField(null=True)
    # Roughly, in bytes. It bounds what a turn holds in memory.
    size = models.IntegerField(db_default=0)
    status = models.TextField(choices=Status, db_default=Status.PENDING.value)
    # Since it was last sent again by hand. `tries` also keeps earlier ones.
    attempts = models.IntegerField(db_default=0)
    tries = JsonTextField(null=True)
    retry_at = models.DateTimeField(null=True)
    # What the log's time limit counts from. None while it waits, or has failed with its webhook still off.
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["webhook", "id"], name="delivery_log"),
            models.Index(fields=["webhook", "status", "id"], name="delivery_by_status"),
            models.Index(fields=["webhook", "retry_at"], name="delivery_retry", condition=Q(retry_at__isnull=False)),
            models.Index(fields=["finished_at"], name="delivery_finished", condition=Q(finished_at__isnull=False)),
        ]
