from collections.abc import Callable, Collection, Iterable
from datetime import time, timedelta
from typing import ClassVar
from uuid import UUID

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import Group, PermissionsMixin
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower

from core.fields import JsonTextField
from core.models import Row
from workspaces.roles import Level, Permission, Role

# Given the ids of some queues, agents or connections, the condition that a row belongs to one of them.
Tie = Callable[[Collection[UUID]], models.Q]


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())


class User(Row, AbstractBaseUser, PermissionsMixin):
    """A person's identity. What they may do belongs to each membership."""

    email = models.EmailField(unique=True)
    name = models.TextField(default="", blank=True)
    is_active = models.BooleanField(default=True)

    USERNAME_FIELD = EMAIL_FIELD = "email"
    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        constraints = [models.CheckConstraint(name="user_email_is_lower", condition=models.Q(email=Lower("email")))]

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def is_staff(self) -> bool:
        """The installation's operators are its superusers. That gives them no rights inside a workspace."""
        return self.is_superuser


def _weekdays() -> list[int]:
    return [1, 2, 3, 4, 5]


class SignInLink(Row):
    user = models.ForeignKey(User, models.CASCADE)
    digest = models.BinaryField(unique=True)


class Workspace(Row):
    slug = models.TextField(unique=True)
    name = models.TextField()
    description = models.TextField(default="", blank=True)
    postpone_minimum = models.DurationField(default=timedelta(minutes=5))
    time_zone = models.TextField(default="UTC")
    # ISO weekdays, Monday being 1, and the hours of each in the time zone.
    working_days = ArrayField(models.SmallIntegerField(), default=_weekdays)
    work_starts = models.TimeField(default=time(9))
    work_ends = models.TimeField(default=time(17))
    holidays = ArrayField(models.DateField(), default=list, blank=True)
    # What a new queue starts with.
    default_max_postpones = models.PositiveIntegerField(default=25)
    default_max_handovers = models.PositiveIntegerField(default=10)
    require_two_factor = models.BooleanField(default=False)
    # Set by the operator. While it is suspended nobody can enter, and nothing starts.
    suspended_at = models.DateTimeField(null=True, blank=True)
    suspended_reason = models.TextField(default="", blank=True)
    max_members = models.PositiveIntegerField(null=True, blank=True)
    max_queues = models.PositiveIntegerField(null=True, blank=True)
    max_agents = models.PositiveIntegerField(null=True, blank=True)
    max_open_cases = models.PositiveIntegerField(null=True, blank=True)
    # What models may use in one calendar month.
    monthly_tokens = models.BigIntegerField(null=True)
    monthly_cost = models.DecimalField(max_digits=18, decimal_places=6, null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="postpone_minimum_not_negative", condition=models.Q(postpone_minimum__gte=timedelta())
            )
        ]


class WorkspaceRow(Row):
    """A row that belongs to one workspace. Read it through `Actor.visible`."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


def has_column(model: type[models.Model], column: str) -> bool:
    return any(field.attname == column for field in model._meta.concrete_fields)


class Shareable(WorkspaceRow):
    """A queue, agent or connection: open to the workspace, or restricted to those it is shared with."""

    slug = models.TextField()
    restricted = models.BooleanField(default=False)

    # Changing one takes the first. A role with the second needs no share.
    changed_with: ClassVar[Permission] = Permission.BUILD
    open_with: ClassVar[Permission] = Permission.BUILD_ALL

    class Meta:
        abstract = True
        default_permissions = tuple(level.value for level in Level)

    @classmethod
    def tie(cls, model: type[models.Model]) -> Tie | None:
        """Going by column names means that a new table is guarded without anyone having to remember it."""
        column = "id" if model is cls else f"{cls._meta.model_name}_id"
        return (lambda ids: models.Q((f"{column}__in", ids))) if has_column(model, column) else None

    @classmethod
    def restricted_with(cls, ids: Collection[UUID]) -> Iterable[UUID]:
        """Rows of this kind that have no shares of their own, and are out of reach when any of these is."""
        return ()


class Membership(WorkspaceRow):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.TextField(choices=Role)
    # Until `away_until`, the deputy answers requests in this member's place.
    deputy = models.ForeignKey("self", models.SET_NULL, null=True, related_name="stands_in_for")
    away_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_membership_each", fields=["workspace", "user"]),
            models.CheckConstraint(name="membership_role_is_known", condition=models.Q(role__in=Role.values)),
        ]


class Team(WorkspaceRow):
    slug = models.TextField()
    name = models.TextField()
    # What django-guardian shares with. Its users are kept equal to the team's members.
    group = models.OneToOneField(Group, models.CASCADE, related_name="team")

    class Meta:
        constraints = [models.UniqueConstraint(name="team_slug_is_unique", fields=["workspace", "slug"])]


class TeamMember(WorkspaceRow):
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="places")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_place_in_a_team", fields=["team", "membership"])]


class ApiKey(WorkspaceRow):
    """Acts with those of its member's rights that its scopes name. Only a hash of the secret is kept."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="api_keys")
    name = models.TextField()
    digest = models.BinaryField(unique=True)
    last_characters = models.TextField()
    scopes = ArrayField(models.TextField())
    # Where either lists any, the key reaches no other queue, or no other agent.
    queue_ids = ArrayField(models.UUIDField(), default=list)
    agent_ids = ArrayField(models.UUIDField(), default=list)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)


class Invitation(WorkspaceRow):
    """An offer of membership. Only a hash of its token is kept."""

    # Blank for an open link, which anyone may use.
    email = models.TextField(default="")
    role = models.TextField(choices=Role)
    teams = models.ManyToManyField(Team, related_name="+")
    digest = models.BinaryField(unique=True)
    # None when the installation's operator sent it.
    sender = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="invitations")
    api_key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="+")
    # Its link went to the address and was shown to nobody, so whoever has it can read that mailbox.
    mailed = models.BooleanField(default=False)
    uses_left = models.PositiveIntegerField(default=1)
    # So that one who is removed cannot come back by the same link.
    used_by = ArrayField(models.UUIDField(), default=list)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)


class AuditEntry(Row):
    # None for a change to the installation, which only its operators see.
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, related_name="+")
    # Names are copied, so an entry still reads well after its person or subject is gone.
    actor = models.TextField()
    user_id = models.UUIDField(null=True)
    api_key_id = models.UUIDField(null=True)
    action = models.TextField()
    subject_id = models.UUIDField()
    subject = models.TextField()
    before = JsonTextField(null=True)
    after = JsonTextField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "created_at", "id"], name="audit_by_time"),
            models.Index(fields=["workspace", "user_id", "created_at", "id"], name="audit_by_person"),
            models.Index(fields=["workspace", "action", "created_at", "id"], name="audit_by_action"),
        ]
