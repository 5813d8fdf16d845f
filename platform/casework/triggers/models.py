from enum import StrEnum
from functools import cached_property

from django.db import models
from django.db.models import Q

from agents.connections.models import Connection
from agents.models import Agent
from casework.triggers.specs import TriggerSpec, parse_trigger
from core.fields import JsonTextField
from queues.models import Queue, exactly_when
from workspaces.models import Membership, WorkspaceRow


class Trigger(WorkspaceRow):
    slug = models.TextField()
    kind = models.TextField()
    stored_spec = JsonTextField()
    source = models.TextField()
    # Who saved it last. A reply reaches a restricted queue only if they could signal there.
    author = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")
    queue = models.ForeignKey(Queue, models.CASCADE, null=True, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    connection = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="+")
    enabled = models.BooleanField(default=True)
    # A schedule's next tick, or a mailbox's next check. None for a webhook, and while it is off.
    next_at = models.DateTimeField(null=True)
    sealed_secret = models.TextField(default="")
    secret_set_at = models.DateTimeField(null=True)
    # Still accepted for a while, so that the sender can change over.
    sealed_old_secret = models.TextField(default="")
    old_secret_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["kind", "next_at"], name="trigger_due", condition=Q(next_at__isnull=False))]
        constraints = [
            models.UniqueConstraint(name="trigger_slug_is_unique", fields=["workspace", "slug"]),
            exactly_when("trigger_has_one_target", Q(queue=None), Q(agent__isnull=False)),
        ]

    @cached_property
    def spec(self) -> TriggerSpec:
        return parse_trigger(self.stored_spec)

    @property
    def name(self) -> str:
        return self.spec.name or self.slug

    @property
    def target(self) -> Queue | Agent:
        target = self.queue or self.agent
        assert target
        return target


class Outcome(StrEnum):
    FIRED = "fired"
    SKIPPED = "skipped"
    REFUSED = "refused"
    # A message that could not be taken. It is kept past the history's limit, until a person deals with it.
    SET_ASIDE = "set_aside"


class Firing(WorkspaceRow):
    """An entry of a trigger's history."""

    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="+")
    outcome = models.TextField()
    code = models.TextField()
    title = models.TextField()
    detail = models.TextField()
    case_id = models.UUIDField(null=True)
    # The same thing again is counted, and `at` moves on.
    times = models.PositiveBigIntegerField(default=1)
    at = models.DateTimeField()
    # Where a message that was set aside is in its folder, and whether the next check is to try it again.
    uid = models.BigIntegerField(null=True)
    retry = models.BooleanField(default=False)

    class Meta:
        verbose_name = "entry"


class Receipt(WorkspaceRow):
    """That a delivery or a message was taken. Its id is a digest of what identifies that."""

    outlives_its_case = True

    # None for a signal that came before its case.
    case_id = models.UUIDField(null=True)
    # The trigger that took a delivery; for a message, the queue, agent or case that got it.
    taker_id = models.UUIDField()
    # A digest of a message's Message-ID, by which replies find its case.
    thread = models.UUIDField(null=True)

    class Meta:
        indexes = [models.Index(fields=["thread"], name="receipt_thread", condition=Q(thread__isnull=False))]


class MailCursor(WorkspaceRow):
    """How far an email trigger has read its folder."""

    trigger = models.OneToOneField(Trigger, models.CASCADE, related_name="cursor")
    # Which account and folder the numbers below belong to.
    place = models.TextField(default="")
    validity = models.BigIntegerField(null=True)
    last_uid = models.BigIntegerField(default=0)
    # Messages up to this number were there when the numbering began, so only their time tells whether they are new.
    found_until = models.BigIntegerField(default=0)
    found_since = models.DateTimeField()
    started_at = models.DateTimeField()
    caught_up_at = models.DateTimeField(null=True)
    # The message being read, and how often that has been begun.
    begun_uid = models.BigIntegerField(null=True)
    begun_times = models.PositiveIntegerField(default=0)
    checked_at = models.DateTimeField(null=True)
    trouble = models.TextField(default="")
    failures = models.PositiveIntegerField(default=0)


class LateReply(WorkspaceRow):
    """A reply that came while a run held its case. It is kept until that run has ended."""

    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="+")
    run_id = models.UUIDField()
    receipt_id = models.UUIDField()
    title = models.TextField()
    # Where it is, for as long as the trigger has this cursor and the folder this numbering.
    cursor_id = models.UUIDField()
    validity = models.BigIntegerField(null=True)
    uid = models.BigIntegerField()
