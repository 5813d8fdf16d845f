"""Queues and cases. Only `agents.engine` writes the case tables.

The tables written for every case carry few foreign keys and indexes, since each costs on every write. Their rows are
written together, by one statement, and a case's one key ties it to both its queue and that queue's workspace.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, ClassVar
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Exists, Func, OuterRef, Q
from django.db.models.functions import Cast
from django.db.models.lookups import GreaterThan
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from core import limits
from core.fields import JsonTextField
from core.ids import derived_id
from queues.vocabulary import CLOSED, HELD, Blocked, Priority, Status
from workspaces.models import Shareable, Tie, User, has_column

UNCHECKED: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}

LONG_BYTES = limits.SEARCHED_CHARS - limits.TITLE_CHARS - limits.KEY_CHARS - 2
_HELD = Q(status__in=[status.value for status in HELD])
# The few events that people may need to hear of.
NOTABLE = (
    Q(type__startswith="request.")
    | Q(type__startswith="agent.")
    | Q(type__in=["case.commented", "input.failed", "run.left_over"])
)
# Data of which search may not have seen the end.
LONG = Q(GreaterThan(Func("data", function="octet_length", output_field=models.IntegerField()), LONG_BYTES))
UNUSUAL = ~Q(priority=Priority.NORMAL.value)
LABELLED = ~Q(labels=[])
DUE = Q(due_at__isnull=False, closed_at=None)
# Most cases begin a lineage of their own, and are found by their id.
INHERITED = ~Q(correlation_id=Cast("case_id", models.TextField()))
HAS_TURN = Q(turn__isnull=False, blocked=None)
TAKING_TURNS = Q(one_at_a_time_by__gt="") | Q(turns_given_by__gt="")


def exactly_when(name: str, first: Q, second: Q) -> models.CheckConstraint:
    return models.CheckConstraint(name=name, condition=(first & second) | (~first & ~second))


class _WithoutInputs(models.Manager["Queue"]):
    def get_queryset(self) -> models.QuerySet["Queue"]:
        return super().get_queryset().filter(holds_inputs=False)


class Queue(Shareable):
    name = models.TextField()
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    max_postpones = models.PositiveIntegerField(default=25)
    max_handovers = models.PositiveIntegerField(default=10)
    # What models may use on one case, over all its runs.
    max_tokens = models.BigIntegerField(null=True)
    max_cost = models.DecimalField(max_digits=18, decimal_places=6, null=True)
    # A JSON Schema for its cases' data.
    schema = JsonTextField(null=True)
    # Whether it was last changed in the browser, so that a process file may not overwrite it unforced.
    schema_edited = models.BooleanField(db_default=False)
    paused_at = models.DateTimeField(null=True)
    paused_reason = models.TextField(default="")
    # How long after it is added a case that names no due time is due, in the words of `working_time`.
    due_in = models.TextField(default="")
    # The most cases that may be pending.
    max_backlog = models.PositiveIntegerField(null=True)
    # A field of the data, and the one that its cases' turns were given out by. The engine keeps the second in step.
    one_at_a_time_by = models.TextField(default="")
    turns_given_by = models.TextField(default="")
    # Its cases are the inputs of a producer's runs. It has that agent's id, which makes it the agent's own lane.
    holds_inputs = models.BooleanField(default=False)

    objects: ClassVar[_WithoutInputs] = _WithoutInputs()
    with_inputs: ClassVar[models.Manager["Queue"]] = models.Manager()

    class Meta(Shareable.Meta):
        indexes = [
            models.Index(fields=["workspace"], name="queue_paused", condition=Q(paused_at__isnull=False)),
            models.Index(fields=["workspace"], name="queue_takes_turns", condition=TAKING_TURNS),
        ]
        constraints = [
            models.UniqueConstraint(name="queue_slug_is_unique", fields=["workspace", "slug"]),
            models.UniqueConstraint(name="queue_in_workspace", fields=["id", "workspace"]),
        ]

    @classmethod
    def tie(cls, model: type[models.Model]) -> Tie | None:
        if (direct := super().tie(model)) or not has_column(model, "case_id"):
            return direct
        return by_case

    @classmethod
    def restricted_with(cls, ids: Collection[UUID]) -> Iterable[UUID]:
        """A producer's inputs hold what its cases are made from."""
        producers = cls.objects.filter(id__in=ids, assignments__role="producer").values("assignments__agent_id")
        return cls.with_inputs.filter(id__in=producers).values_list("id", flat=True)


def by_case(queue_ids: Collection[UUID]) -> Q:
    """That a row's case is in one of these queues."""
    return Q(Exists(Case.objects.filter(id=OuterRef("case_id"), queue_id__in=queue_ids)))


class QueueUserShare(UserObjectPermissionBase):
    content_object = models.ForeignKey(Queue, models.CASCADE)


class QueueTeamShare(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Queue, models.CASCADE)


class Case(models.Model):
    """The narrow row that changes as a case moves. What the case says is in `CaseContent`."""

    id = models.UUIDField(primary_key=True)
    workspace_id = models.UUIDField()
    queue = models.ForeignKey(Queue, related_name="+", **UNCHECKED)
    # Who holds the case, is to get it, or held it last. None until the first claim.
    agent_id = models.UUIDField(null=True)
    # Where a case that can be claimed waits: the id of its agent, or else of its queue.
    lane = models.UUIDField(null=True)
    # The run and attempt that hold the case. A write that names others is refused.
    run_id = models.UUIDField(null=True)
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True)
    postponed_until = models.DateTimeField(null=True)
    requested_until = models.DateTimeField(null=True)
    # The feed position and seq of its latest event.
    position = models.BigIntegerField()
    version = models.IntegerField()
    attempt = models.IntegerField()
    postpones = models.IntegerField()
    handovers = models.IntegerField()
    losses = models.IntegerField()
    priority = models.SmallIntegerField()
    status = models.TextField()
    cause = models.TextField(null=True)  # noqa: DJ001
    reason = models.TextField(null=True)  # noqa: DJ001
    # Agents that handed the case on and have not had it back, latest last.
    senders = ArrayField(models.UUIDField())
    # The rest are null on a case that has no use for them, and then cost nothing to write.
    # Why a pending case is in no lane.
    blocked = models.TextField(null=True)  # noqa: DJ001
    # A hash of the value whose turn it has or, if blocked for that, waits for.
    turn = models.UUIDField(null=True)
    # What its last postpone named, and what ended it. Kept until the next ending.
    wake_on_signals = ArrayField(models.TextField(), null=True)
    wake_on_children = models.BooleanField(null=True)
    woken_by = models.TextField(null=True)  # noqa: DJ001
    woken_by_signal = models.TextField(null=True)  # noqa: DJ001
    # A signal that ends any postpone, and came while its open run may have been deciding on one.
    urgent_signal = models.TextField(null=True)  # noqa: DJ001
    # A parent that waits on its children watches one open child at a time.
    watched_by = models.UUIDField(null=True)
    # How many cases its open run has added, and whether they wait for that run to end.
    added = models.IntegerField(null=True)
    withholds = models.BooleanField(null=True)
    # When it last got in line or, while it has one, when its run began; and the seconds that it had waited by then.
    since = models.DateTimeField(null=True)
    waited = models.FloatField(null=True)
    # Whether a person has had a hand in it.
    attended = models.BooleanField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["lane", "priority", "id"], name="case_lane", condition=Q(lane__isnull=False)),
            models.Index(fields=["postponed_until"], name="case_wake", condition=Q(status="postponed")),
            # The condition holds for every row. It keeps lookups by id alone, which name no status, off this index.
            # The last four columns let a filter that few cases pass be decided without reading their rows.
            models.Index(
                fields=["queue", "status", "id", "agent_id", "created_at", "closed_at", "priority"],
                name="case_list",
                condition=Q(status__gt=""),
            ),
            models.Index(fields=["turn", "priority", "id"], name="case_line", condition=Q(blocked=Blocked.TURN.value)),
            models.Index(fields=["queue", "priority", "status", "id"], name="case_priority", condition=UNUSUAL),
            models.Index(fields=["queue", "due_at"], name="case_due", condition=DUE),
            models.Index(fields=["turn"], name="case_turn", condition=HAS_TURN),
            models.Index(
                fields=["watched_by"],
                name="case_watched",
                condition=Q(watched_by__isnull=False, closed_at__isnull=False),
            ),
        ]
        constraints = [
            models.CheckConstraint(name="case_status_is_known", condition=Q(status__in=[s.value for s in Status])),
            models.CheckConstraint(
                name="case_priority_is_known", condition=Q(priority__in=[p.value for p in Priority])
            ),
            # A pending case with a run waits for that run to resume, so it is in no lane.
            exactly_when(
                "pending_case_has_a_lane", Q(status="pending", run_id=None, blocked=None), Q(lane__isnull=False)
            ),
            models.CheckConstraint(name="blocked_case_is_pending", condition=Q(blocked=None) | Q(status="pending")),
            models.CheckConstraint(
                name="held_case_has_a_run",
                condition=Q(status="pending") | (_HELD & Q(run_id__isnull=False)) | (~_HELD & Q(run_id=None)),
            ),
            exactly_when("postponed_case_comes_back", Q(status="postponed"), Q(postponed_until__isnull=False)),
            exactly_when("closed_case_has_a_time", Q(status__in=[s.value for s in CLOSED]), Q(closed_at__isnull=False)),
            models.CheckConstraint(
                name="failed_case_has_a_reason", condition=~Q(status="failed") | Q(reason__isnull=False, reason__gt="")
            ),
        ]

    @property
    def is_input(self) -> bool:
        """Whether it stands for the input of a producer's run."""
        return self.queue_id == self.agent_id


class CaseContent(models.Model):
    case = models.OneToOneField(Case, primary_key=True, related_name="content", **UNCHECKED)
    workspace_id = models.UUIDField()
    parent_id = models.UUIDField(null=True)
    # The person who added it, or the case that it descends from.
    submitter_id = models.UUIDField(null=True)
    # 0 also for a case whose parent is a producer's input, which in public has no parent.
    generation = models.IntegerField()
    correlation_id = models.TextField()
    title = models.TextField()
    key = models.TextField(null=True)  # noqa: DJ001
    labels = ArrayField(models.TextField())
    data = JsonTextField()
    # The data as it arrived, copied here at its first change.
    received = JsonTextField(null=True)
    search = SearchVectorField()

    class Meta:
        indexes = [
            GinIndex(fields=["search"], name="content_search"),
            models.Index(fields=["case"], name="content_long", condition=LONG),
            GinIndex(fields=["labels"], name="content_labels", condition=LABELLED),
            models.Index(fields=["correlation_id", "case"], name="content_lineage", condition=INHERITED),
            models.Index(fields=["parent_id", "case"], name="content_children", condition=Q(parent_id__isnull=False)),
        ]


class CaseKey(models.Model):
    """A used key, as a hash of queue and key, so that it can outlive its case."""

    outlives_its_case = True

    digest = models.UUIDField(primary_key=True)
    workspace_id = models.UUIDField()
    queue_id = models.UUIDField()
    # None while the key is free: signals wait for its case, or its case was never released.
    case_id = models.UUIDField(null=True)
    data_digest = models.UUIDField(null=True)
    # The differing data last noted on the timeline, so a producer that repeats itself is noted once.
    noted_digest = models.UUIDField(null=True)


class CaseSignal(models.Model):
    """Changed only under the lock of its case or, until that arrives, of its key."""

    id = models.UUIDField(primary_key=True)
    workspace_id = models.UUIDField()
    queue_id = models.UUIDField()
    case_id = models.UUIDField(null=True, db_index=True)
    key_digest = models.UUIDField(null=True)
    at = models.DateTimeField()
    name = models.TextField()
    data = JsonTextField()
    size = models.IntegerField()
    sender = models.TextField()
    # A signal wakes its case at most once.
    spent = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["queue_id", "key_digest"], name="signal_early", condition=Q(case_id=None)),
            models.Index(fields=["at"], name="signal_expiry", condition=Q(case_id=None)),
        ]


class Event(models.Model):
    pk = models.CompositePrimaryKey("case_id", "seq")
    case_id = models.UUIDField()
    workspace_id = models.UUIDField()
    agent_id = models.UUIDField(null=True)
    run_id = models.UUIDField(null=True)
    user_id = models.UUIDField(null=True)
    position = models.BigIntegerField()
    at = models.DateTimeField()
    seq = models.IntegerField()
    type = models.TextField()
    actor = models.TextField(null=True)  # noqa: DJ001
    detail = JsonTextField()

    class Meta:
        indexes = [
            models.Index(fields=["workspace_id", "position"], name="event_feed"),
            models.Index(fields=["position"], name="event_notable", condition=NOTABLE),
        ]

    @cached_property
    def id(self) -> UUID:
        return derived_id(self.at, f"{self.case_id}/{self.seq}")


class Count(models.Model):
    pk = models.CompositePrimaryKey("queue_id", "status")
    workspace_id = models.UUIDField()
    queue_id = models.UUIDField()
    status = models.TextField()
    cases = models.BigIntegerField()


class CountChange(models.Model):
    """Inserted rather than added to `Count`, so that writers never wait for one another."""

    id = models.BigAutoField(primary_key=True)
    workspace_id = models.UUIDField()
    queue_id = models.UUIDField(db_index=True)
    status = models.TextField()
    cases = models.IntegerField()
