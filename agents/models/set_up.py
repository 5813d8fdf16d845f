from enum import StrEnum

from django.db import models
from django.db.models import Q
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from core.fields import JsonTextField
from queues.models import Case, Queue, by_case
from workspaces.models import Shareable, Tie, WorkspaceRow, has_column


class Source(StrEnum):
    """Where a change was made. A process file does not overwrite one from the editor unless it is forced to."""

    FILE = "file"
    EDITOR = "editor"


class Agent(Shareable):
    live_revision = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    # Copied from the live revision, for SQL to read.
    name = models.TextField()
    kind = models.TextField()
    concurrency = models.PositiveIntegerField()
    # While paused, no run starts or resumes.
    paused_at = models.DateTimeField(null=True)
    paused_reason = models.TextField(default="")
    # Runs in a row that failed for a reason that the next case would share.
    failures_in_a_row = models.PositiveIntegerField(default=0)
    # Its rate limit or working hours let nothing start before this. It only spares the dispatcher from asking.
    not_before = models.DateTimeField(null=True)

    class Meta(Shareable.Meta):
        constraints = [models.UniqueConstraint(name="agent_slug_is_unique", fields=["workspace", "slug"])]

    @classmethod
    def tie(cls, model: type[models.Model]) -> Tie | None:
        """What an agent did to a case is for all who see the case. Only its runs and their inputs are its own."""
        if model is Case:
            return Queue.tie(model)
        return by_case if has_column(model, "case_id") and not has_column(model, "revision_id") else super().tie(model)


class AgentUserShare(UserObjectPermissionBase):
    content_object = models.ForeignKey(Agent, models.CASCADE)


class AgentTeamShare(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Agent, models.CASCADE)


class Revision(WorkspaceRow):
    """One version of an agent's set-up. Its spec never changes, so processes cache it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    kind = models.TextField()
    spec = JsonTextField()
    author = models.TextField()
    source = models.TextField(default=Source.FILE.value)
    # A draft has none.
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="revision_number_is_unique", fields=["agent", "number"]),
            models.UniqueConstraint(name="one_draft_per_agent", fields=["agent"], condition=Q(published_at=None)),
        ]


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


class Document(WorkspaceRow):
    """Reference text that several agents share."""

    slug = models.TextField()
    title = models.TextField()
    text = models.TextField()
    source = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(name="document_slug_is_unique", fields=["workspace", "slug"])]
