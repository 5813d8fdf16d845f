from enum import StrEnum
from functools import cached_property

import msgspec
from django.db import models

from casework.intake.plans import Plan
from core.fields import JsonTextField
from queues.models import Queue
from workspaces.models import Membership, WorkspaceRow


class Import(WorkspaceRow):
    class Status(StrEnum):
        # Uploaded on a page, and being previewed.
        DRAFT = "draft"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="imports")
    uploader = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")
    api_key_id = models.UUIDField(null=True)
    file_name = models.TextField()
    status = models.TextField(default=Status.RUNNING)
    # Why it failed as a whole, or why it waits.
    reason = models.TextField(default="")
    # Set while it waits for room in the queue.
    retry_at = models.DateTimeField(null=True)
    stored_plan = JsonTextField(null=True)
    rows = models.PositiveIntegerField(default=0)
    created = models.PositiveIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    rejected = models.PositiveIntegerField(default=0)
    updated_at = models.DateTimeField(auto_now=True)
    ended_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["updated_at"], name="import_turn", condition=models.Q(status="running")),
            models.Index(fields=["updated_at"], name="import_drafts", condition=models.Q(status="draft")),
            models.Index(fields=["workspace", "updated_at"], name="import_workspace_turn"),
        ]

    @cached_property
    def plan(self) -> Plan:
        return msgspec.convert(self.stored_plan, Plan)

    @property
    def handled(self) -> int:
        return self.created + self.duplicates + self.rejected

    @property
    def not_added(self) -> int:
        """The rows in its download: those rejected, and those that a failure left."""
        return self.rejected + (self.rows - self.handled if self.status == self.Status.FAILED else 0)


class FilePart(WorkspaceRow):
    """A draft's file. It is in the database, so that any host can preview it."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="parts", db_index=False)
    number = models.PositiveIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(name="part_number_is_unique", fields=["source", "number"])]


class ImportChunk(WorkspaceRow):
    """Records that are yet to be added. Adding them and taking them out of the chunk commit together."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField()
    records = JsonTextField()

    class Meta:
        constraints = [models.UniqueConstraint(name="chunk_number_is_unique", fields=["source", "number"])]


class Rejections(WorkspaceRow):
    """The records that one turn rejected, each with its fault."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="rejections", db_index=False)
    number = models.PositiveIntegerField()
    records = JsonTextField()

    class Meta:
        constraints = [models.UniqueConstraint(name="rejections_number_is_unique", fields=["source", "number"])]
