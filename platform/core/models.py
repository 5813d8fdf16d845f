from datetime import timedelta

from django.db import models

from core.clock import Now
from core.ids import new_id


class Row(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    created_at = models.DateTimeField(db_default=Now(), editable=False)

    class Meta:
        abstract = True


class Installation(models.Model):
    """The one row of facts about the whole database."""

    id = models.BooleanField(primary_key=True, default=True)
    clock_offset = models.DurationField(default=timedelta)
    # Added to transaction ids, which start again in a restored database. See queues.feed.
    feed_offset = models.BigIntegerField(default=0)
    web_url = models.TextField(default="")

    class Meta:
        constraints = [models.CheckConstraint(name="installation_is_single", condition=models.Q(id=True))]


class Pulse(models.Model):
    """Since when some process of a role has been up without a break. See core.pulses."""

    role = models.TextField(primary_key=True)
    since = models.DateTimeField()
    seen_at = models.DateTimeField()


class StoredReply(models.Model):
    """The reply to a request that carried an Idempotency-Key."""

    digest = models.BinaryField(primary_key=True)
    workspace_id = models.UUIDField()
    request_digest = models.BinaryField()
    status = models.SmallIntegerField(default=0)
    body = models.BinaryField(default=b"")
    created_at = models.DateTimeField(db_default=Now(), db_index=True)
