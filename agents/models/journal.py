"""What runs did and spent. A run resumes by reading its steps and calls back."""

from enum import StrEnum

from django.db import models

from agents.models.requests import Request
from agents.models.runs import Run
from agents.models.set_up import Agent
from core.fields import JsonTextField
from workspaces.models import WorkspaceRow


class Step(WorkspaceRow):
    class Kind(StrEnum):
        BRIEFING = "briefing"
        REPLY = "reply"
        TOOL = "tool"
        REMINDER = "reminder"
        RULE = "rule"

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    case_id = models.UUIDField(db_index=True)
    number = models.PositiveIntegerField()
    attempt = models.PositiveIntegerField()
    kind = models.TextField()
    content = JsonTextField()
    # What only resuming needs, such as a reply in its provider's own form.
    memo = models.TextField(default="")
    # Seconds that the run had been at work, over all its attempts.
    worked = models.FloatField(default=0)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    # In US dollars; None where the model's price is unknown.
    cost = models.DecimalField(max_digits=18, decimal_places=9, null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="step_number_is_unique", fields=["run", "number"])]


class Call(WorkspaceRow):
    """One try at calling a connection's tool. It is stored as started before anything is sent."""

    class Status(StrEnum):
        WAITING = "waiting"
        STARTED = "started"
        SUCCEEDED = "succeeded"
        # Not sent, because a person said that an earlier call had done it.
        SKIPPED = "skipped"
        # The service said no.
        FAILED = "failed"
        UNKNOWN = "unknown"
        NOT_SENT = "not_sent"
        # A person said no.
        REJECTED = "rejected"
        # Casework said no.
        REFUSED = "refused"

    run = models.ForeignKey(Run, models.CASCADE, related_name="calls")
    case_id = models.UUIDField(db_index=True)
    step = models.PositiveIntegerField()
    connection = models.TextField()
    tool = models.TextField()
    read_only = models.BooleanField()
    # As the agent asked for them, and as they were run, after pins and an approver's edit.
    asked = JsonTextField()
    arguments = JsonTextField()
    idempotency_key = models.UUIDField()
    request = models.ForeignKey(Request, models.SET_NULL, null=True, related_name="+")
    status = models.TextField()
    result = JsonTextField(null=True)
    error = models.TextField(default="")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        # A reply names the mail that it answers by this key.
        indexes = [models.Index(fields=["idempotency_key"], name="call_mail", condition=models.Q(tool="send_mail"))]

    @property
    def is_done(self) -> bool:
        return self.status in (self.Status.SUCCEEDED, self.Status.SKIPPED)


class Usage(models.Model):
    """What an agent's model calls used in one calendar month, in UTC."""

    pk = models.CompositePrimaryKey("workspace_id", "month", "agent_id")
    workspace_id = models.UUIDField()
    month = models.DateField()
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    tokens = models.BigIntegerField()
    cost = models.DecimalField(max_digits=18, decimal_places=9)
