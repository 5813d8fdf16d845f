from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from django.db import models

from core.errors import Forbidden, NotFound
from core.text import clip
from workspaces.models import ApiKey, Membership, User, Workspace
from workspaces.roles import PERMISSIONS, Permission

Model = TypeVar("Model", bound=models.Model)


@dataclass(frozen=True)
class Actor:
    """Who is acting, in which workspace, with which rights. Every action takes one."""

    workspace: Workspace
    name: str
    permissions: frozenset[Permission]
    membership: Membership | None = None
    api_key: ApiKey | None = None

    @classmethod
    def of(cls, membership: Membership, api_key: ApiKey | None = None) -> "Actor":
        name = f"{membership.user} (key “{api_key.name}”)" if api_key else str(membership.user)
        return cls(membership.workspace, name, PERMISSIONS[membership.role], membership, api_key)

    @classmethod
    def signed_in(cls, user: User, workspace_slug: str) -> "Actor":
        memberships = Membership.objects.select_related("workspace", "user")
        membership = memberships.filter(user=user, user__is_active=True, workspace__slug=workspace_slug).first()
        if membership is None:
            raise NotFound("There is no such workspace, or you are not a member of it.")
        return cls.of(membership)

    @classmethod
    def platform(cls, workspace: Workspace, name: str = "Casework") -> "Actor":
        """The installation itself, or its operator at the command line."""
        return cls(workspace, name, frozenset(Permission))

    @property
    def user_id(self) -> UUID | None:
        return self.membership.user_id if self.membership else None

    def may(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, permission: Permission, *subjects: models.Model) -> None:
        for subject in subjects:
            if getattr(subject, "workspace_id", None) != self.workspace.id:
                raise NotFound(f"There is no such {subject._meta.verbose_name}.")
        if not self.may(permission):
            raise Forbidden(f"You may not {permission}.")

    def visible(self, model: type[Model]) -> models.QuerySet[Model]:
        """Where every read starts, so that another tenant's id is simply not found."""
        self.require(Permission.VIEW)
        return model._default_manager.filter(workspace_id=self.workspace.id)

    def find(self, model: type[Model], **lookup: str | UUID) -> Model:
        try:
            return self.visible(model).get(**lookup)
        except model.DoesNotExist:  # type: ignore[attr-defined]
            wanted = clip(" ".join(map(str, lookup.values())), 100)
            raise NotFound(f'There is no {model._meta.verbose_name} "{wanted}" in this workspace.') from None
