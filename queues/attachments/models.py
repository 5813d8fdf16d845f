from django.db import models

from core.models import Row


class Blob(Row):
    """Bytes in the storage, which several attachments may share.

    It names no workspace, so that it outlasts whatever deletes its attachments, until `tidying` removes the file.
    """

    size = models.BigIntegerField()
    sha256 = models.TextField()


class Attachment(Row):
    workspace_id = models.UUIDField()
    case_id = models.UUIDField(db_index=True)
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="attachments")
    name = models.TextField()
    # As its sender stated it, so nothing may rely on it.
    content_type = models.TextField()

    class Meta:
        ordering = ["id"]
