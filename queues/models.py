"""Queues and cases. Only `agents.engine` writes the case tables.

The tables written for every case carry few foreign keys and indexes, since each costs on every write. Their rows are
written together, by one statement, and a case's one key ties it to both its queue and that queue's workspace.
"""

from functools import cached_property
from typing import Any
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Exists, OuterRef, Q
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from core.fields import JsonTextField
from core.ids import derived_id
from queues.vocabulary import CLOSED, HELD, Priority, Status
from workspaces.models import Shareable, Tie, User, has_column

UNCHECKED: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}

_HELD = Q(status__in=[status.value for status in HELD])
# The few events that people may need to hear of.
NOTABLE = Q(type__startswith="request.") | Q(type__startswith="agent.")


def exactly_when(name: str, first: Q, second: Q) -> models.CheckConstraint:
    return models.CheckConstraint(name=name, condition=(first & second) | (~first & ~second))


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

    class Meta(Shareable.Meta):
        constraints = [
            models.UniqueConstraint(name="queue_slug_is_unique", fields=["workspace", "slug"]),
            models.UniqueConstraint(name="queue_in_workspace", fields=["id", "workspace"]),
        ]

    @classmethod
    def tie(cls, model: type[models.Model]) -> Tie | None:
        if (direct := super().tie(model)) or not has_column(model, "case_id"):
            return direct
        return lambda ids: Q(Exists(Case.objects.filter(id=OuterRef("case_id"), queue_id__in=ids)))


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

    class Meta:
        indexes = [
            models.Index(fields=["lane", "priority", "id"], name="case_lane", condition=Q(lane__isnull=False)),
            models.Index(fields=["postponed_until"], name="case_wake", condition=Q(status="postponed")),
            # The condition holds for every row. It keeps lookups by id alone, which name no status, off this index.
            models.Index(fields=["queue", "status", "id"], name="case_list", condition=Q(status__gt="")),
        ]
        constraints = [
            models.CheckConstraint(name="case_status_is_known", condition=Q(status__in=[s.value for s in Status])),
            models.CheckConstraint(
                name="case_priority_is_known", condition=Q(priority__in=[p.value for p in Priority])
            ),
            # A pending case with a run waits for that run to resume, so it is in no lane.
            exactly_when("pending_case_has_a_lane", Q(status="pending", run_id=None), Q(lane__isnull=False)),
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


class CaseContent(models.Model):
    case = models.OneToOneField(Case, primary_key=True, related_name="content", **UNCHECKED)
    workspace_id = models.UUIDField()
    parent_id = models.UUIDField(null=True)
    # The person who added it, or the case that it descends from.
    submitter_id = models.UUIDField(null=True)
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
            models.Index(fields=["parent_id", "case"], name="content_children", condition=Q(parent_id__isnull=False)),
        ]


class CaseKey(models.Model):
    """A used key, as a hash of queue and key, so that it can outlive its case."""

    digest = models.UUIDField(primary_key=True)
    workspace_id = models.UUIDField()
    queue_id = models.UUIDField()
    case_id = models.UUIDField()
    data_digest = models.UUIDField()
    # The differing data last noted on the timeline, so a producer that repeats itself is noted once.
    noted_digest = models.UUIDField(null=True)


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
