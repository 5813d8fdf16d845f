from uuid import UUID

from django.db import models
from django.db.models import Q

from workspaces.models import Membership, WorkspaceRow


class Notice(WorkspaceRow):
    """Something that one member was told."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="+", db_index=False)
    event_id = models.UUIDField()
    type = models.TextField()
    # Whoever may no longer see the queue or the case no longer sees the notice.
    queue_id = models.UUIDField(null=True)
    case_id = models.UUIDField(null=True)
    request_id = models.UUIDField(null=True)
    # Each is one line of plain text.
    title = models.TextField()
    text = models.TextField()
    # The page to go to.
    path = models.TextField()
    read_at = models.DateTimeField(null=True)
    to_mail = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_notice_per_event", fields=["membership", "event_id"])]
        indexes = [
            models.Index(fields=["membership", "id"], name="notice_list"),
            models.Index(fields=["membership"], name="notice_unread", condition=Q(read_at=None)),
            models.Index(fields=["membership"], name="notice_to_mail", condition=Q(to_mail=True)),
            models.Index(fields=["read_at"], name="notice_read", condition=Q(read_at__isnull=False)),
        ]


class Mailbox(models.Model):
    """When a member may next be mailed. Moving that time on is also how one host claims the sending."""

    membership = models.OneToOneField(Membership, models.CASCADE, primary_key=True, related_name="+")
    quiet_until = models.DateTimeField()
    failures = models.PositiveIntegerField(default=0)


class Bookmark(models.Model):
    """The one row that says how far notices have been made: a cursor of `queues.feed`."""

    id = models.BooleanField(primary_key=True, default=True)
    position = models.BigIntegerField(default=0)
    case_id = models.UUIDField(default=UUID(int=0))
    seq = models.IntegerField(default=0)

    class Meta:
        constraints = [models.CheckConstraint(name="bookmark_is_single", condition=Q(id=True))]
