from datetime import timedelta
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.db.models.functions import Lower

from core.fields import JsonTextField
from core.models import Row
from workspaces.roles import Role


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


class SignInLink(Row):
    user = models.ForeignKey(User, models.CASCADE)
    digest = models.BinaryField(unique=True)


class Workspace(Row):
    slug = models.TextField(unique=True)
    name = models.TextField()
    description = models.TextField(default="", blank=True)
    postpone_minimum = models.DurationField(default=timedelta(minutes=5))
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

    class Meta:
        constraints = [models.UniqueConstraint(name="team_slug_is_unique", fields=["workspace", "slug"])]


class TeamMember(WorkspaceRow):
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="places")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_place_in_a_team", fields=["team", "membership"])]


class ApiKey(WorkspaceRow):
    """Acts with the rights of its member. Only a hash of the secret is kept."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="api_keys")
    name = models.TextField()
    digest = models.BinaryField(unique=True)
    last_characters = models.TextField()


class AuditEntry(WorkspaceRow):
    # Names are copied, so an entry still reads well after its person or subject is gone.
    actor = models.TextField()
    user_id = models.UUIDField(null=True)
    api_key_id = models.UUIDField(null=True)
    action = models.TextField()
    subject_id = models.UUIDField()
    subject = models.TextField()
    before = JsonTextField(null=True)
    after = JsonTextField(null=True)
