from enum import StrEnum

from django.db import models

from core.fields import JsonTextField
from queues.models import Queue
from workspaces.models import Membership, WorkspaceRow


class Import(WorkspaceRow):
    class Status(StrEnum):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="imports")
    uploader = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")
    file_name = models.TextField()
    status = models.TextField(default=Status.RUNNING)
    # Why the import as a whole failed.
    reason = models.TextField(default="")
    rows = models.PositiveIntegerField(default=0)
    created = models.PositiveIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    rejected = models.PositiveIntegerField(default=0)
    # The first rejected rows, each with its line and reason.
    errors = JsonTextField(default=list)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [
            models.Index(fields=["updated_at"], name="import_turn", condition=models.Q(status="running")),
            models.Index(fields=["workspace", "updated_at"], name="import_workspace_turn"),
        ]


class ImportChunk(WorkspaceRow):
    """Checked rows that are yet to be added. Adding them and deleting the chunk commit together."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField()
    cases = JsonTextField()

    class Meta:
        constraints = [models.UniqueConstraint(name="chunk_number_is_unique", fields=["source", "number"])]
