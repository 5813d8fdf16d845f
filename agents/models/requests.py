from enum import StrEnum

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from agents.models.runs import Run
from agents.models.set_up import Agent
from core.fields import JsonTextField
from queues.models import Queue, exactly_when
from workspaces.models import WorkspaceRow

# The reasons which say that a call may have been made already.
REPEATS = frozenset({"unknown_outcome", "already_done"})


class Request(WorkspaceRow):
    """A question or approval that a run puts to people. Changed only under its case's lock."""

    class Kind(StrEnum):
        APPROVAL = "approval"
        QUESTION = "question"

    class Status(StrEnum):
        OPEN = "open"
        APPROVED = "approved"
        REJECTED = "rejected"
        ANSWERED = "answered"
        WITHDRAWN = "withdrawn"

    case_id = models.UUIDField(db_index=True)
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, related_name="requests")
    # The place in its run's journal that waits for it.
    step = models.PositiveIntegerField(null=True)
    # Set when it asks whether to release a run's cases: the ending that waits for the answer.
    ending = JsonTextField(null=True)
    kind = models.TextField()
    status = models.TextField(default=Status.OPEN.value)
    title = models.TextField()
    # Why people are asked: sentences, by code.
    reasons = JsonTextField(default=dict)
    connection = models.TextField(default="")
    tool = models.TextField(default="")
    arguments = JsonTextField(default=dict)
    # What an edit must keep to.
    schema = JsonTextField(default=dict)
    pinned = ArrayField(models.TextField(), default=list)
    choices = ArrayField(models.TextField(), default=list)
    # Raised by each edit, which voids the approvals before it.
    version = models.PositiveIntegerField(default=1)
    policy = JsonTextField()
    # Whose inbox it is in: "user:EMAIL", "team:SLUG" and "role:ROLE".
    addressees = ArrayField(models.TextField())
    excluded_user_ids = ArrayField(models.UUIDField(), default=list)
    deadline_at = models.DateTimeField()
    # When the reminder, or after that the escalation, is due.
    chase_at = models.DateTimeField(null=True)
    escalated_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    # The answer to a question, the last comment on an approval, or why it was withdrawn.
    answer = models.TextField(default="")
    answered_by = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "status", "id"], name="request_list"),
            models.Index(fields=["chase_at"], name="request_chase", condition=Q(chase_at__isnull=False)),
        ]
        constraints = [
            models.UniqueConstraint(name="one_open_request_per_run", fields=["run"], condition=Q(status="open")),
            exactly_when("open_request_is_not_closed", Q(status="open"), Q(closed_at=None)),
        ]

    @property
    def is_repeat(self) -> bool:
        return bool(REPEATS & self.reasons.keys())


class Decision(WorkspaceRow):
    request = models.ForeignKey(Request, models.CASCADE, related_name="decisions", db_index=False)
    version = models.PositiveIntegerField()
    user_id = models.UUIDField()
    # Whose say this is: their own or, for a deputy, the absent person's.
    seat_user_id = models.UUIDField()
    actor = models.TextField()
    decision = models.TextField()
    comment = models.TextField(default="")
    # The request and its case as this person saw them.
    shown = JsonTextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_approval_per_person",
                fields=["request", "version", "user_id"],
                condition=Q(decision="approve"),
            ),
            models.UniqueConstraint(
                name="one_approval_per_seat",
                fields=["request", "version", "seat_user_id"],
                condition=Q(decision="approve"),
            ),
        ]
        indexes = [models.Index(fields=["request", "id"], name="decision_list")]
