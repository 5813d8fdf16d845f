from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import UUID

from django.db import models
from guardian.shortcuts import get_objects_for_user

from core.errors import Forbidden, NotFound
from core.text import clip
from workspaces.models import ApiKey, Membership, Shareable, User, Workspace
from workspaces.roles import PERMISSIONS, SCOPES, Level, Permission

Model = TypeVar("Model", bound=models.Model)


def codename(kind: type[Shareable], level: Level) -> str:
    return f"{level}_{kind._meta.model_name}"


@dataclass(frozen=True)
class Actor:
    """Who is acting, in which workspace, with which rights. Every action takes one.

    It remembers what it has looked up, so make a new one for each request or pass.
    """

    workspace: Workspace
    name: str
    permissions: frozenset[Permission]
    membership: Membership | None = None
    api_key: ApiKey | None = None
    _barred: dict[tuple[type[Shareable], Level], frozenset[UUID]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @classmethod
    def of(cls, membership: Membership, api_key: ApiKey | None = None) -> "Actor":
        name, permissions = str(membership.user), PERMISSIONS[membership.role]
        if api_key:
            name = f"{name} (key “{api_key.name}”)"
            permissions &= frozenset().union(*(SCOPES[scope] for scope in api_key.scopes))
        return cls(membership.workspace, name, permissions, membership, api_key)

    @classmethod
    def signed_in(cls, user: User, workspace_slug: str) -> "Actor":
        memberships = Membership.objects.select_related("workspace", "user")
        membership = memberships.filter(user=user, user__is_active=True, workspace__slug=workspace_slug).first()
        if membership is None:
            raise NotFound("There is no such workspace, or you are not a member of it.")
        refuse_if_suspended(membership.workspace)
        return cls.of(membership)

    @classmethod
    def platform(cls, workspace: Workspace, name: str = "Casework") -> "Actor":
        """The installation itself, or its operator."""
        return cls(workspace, name, frozenset(Permission))

    @property
    def user_id(self) -> UUID | None:
        return self.membership.user_id if self.membership else None

    def may(self, permission: Permission, *subjects: models.Model) -> bool:
        level = Level.needed_for(permission)
        return permission in self.permissions and all(self._reaches(subject, level) for subject in subjects)

    def require(self, permission: Permission, *subjects: models.Model) -> None:
        level = Level.needed_for(permission)
        beyond = [subject for subject in subjects if not self._reaches(subject, level)]
        for subject in beyond:
            if not self._reaches(subject, Level.VIEW):
                raise NotFound(f"There is no such {subject._meta.verbose_name}.")
        if permission not in self.permissions:
            if self.membership and permission in PERMISSIONS[self.membership.role]:
                raise Forbidden(f"This key's scopes do not let it {permission}.", code="scope_missing")
            raise Forbidden(f"You may not {permission}.")
        for subject in beyond:
            raise Forbidden(f"This takes {level} access to this {subject._meta.verbose_name}. Ask whoever manages it.")

    def visible(self, model: type[Model], permission: Permission = Permission.VIEW) -> models.QuerySet[Model]:
        """Where every read starts, so that another tenant's id, or a restricted queue's, is simply not found.

        A key may lack the right to read; it names the `permission` that it is looking in order to use.
        """
        self.require(permission)
        return self._within(model, Level.VIEW)

    def allowed(self, model: type[Model], permission: Permission) -> models.QuerySet[Model]:
        """The rows that the actor may do this to."""
        rows = self._within(model, Level.needed_for(permission))
        return rows if permission in self.permissions else rows.none()

    def find(self, model: type[Model], permission: Permission = Permission.VIEW, /, **lookup: str | UUID) -> Model:
        try:
            return self.visible(model, permission).get(**lookup)
        except model.DoesNotExist:  # type: ignore[attr-defined]
            wanted = clip(" ".join(map(str, lookup.values())), 100)
            raise NotFound(f'There is no {model._meta.verbose_name} "{wanted}" in this workspace.') from None

    def barred(self, kind: type[Shareable], level: Level = Level.VIEW) -> frozenset[UUID]:
        """The ids of the queues, agents or connections that the actor has less than `level` on."""
        if (kind, level) not in self._barred:
            self._barred[kind, level] = frozenset(self._look_up_barred(kind, level))
        return self._barred[kind, level]

    def _look_up_barred(self, kind: type[Shareable], level: Level) -> Iterator[UUID]:
        if self.membership is None:
            return
        limit = getattr(self.api_key, f"{kind._meta.model_name}_ids", None)
        needs_shares = kind.open_with not in PERMISSIONS[self.membership.role]
        if not (limit or needs_shares):
            return
        rows = kind._default_manager.filter(workspace=self.workspace)
        if limit:
            yield from rows.exclude(id__in=limit).values_list("id", flat=True)
        guarded = rows if level == Level.MANAGE else rows.filter(restricted=True)
        if needs_shares and (ids := set(guarded.values_list("id", flat=True))):
            enough = [codename(kind, each) for each in level.and_above()]
            shared = get_objects_for_user(
                self.membership.user, enough, guarded, any_perm=True, with_superuser=False, accept_global_perms=False
            )
            if unshared := ids.difference(shared.values_list("id", flat=True)):
                yield from unshared
                yield from kind.restricted_with(unshared)

    def _out_of_reach(self, model: type[models.Model], level: Level) -> Iterator[models.Q]:
        for kind in Shareable.__subclasses__():
            if (tie := kind.tie(model)) and (ids := self.barred(kind, level)):
                yield tie(ids)

    def _within(self, model: type[Model], level: Level) -> models.QuerySet[Model]:
        conditions = (~condition for condition in self._out_of_reach(model, level))
        return model._default_manager.filter(*conditions, workspace_id=self.workspace.id)

    def _reaches(self, subject: models.Model, level: Level) -> bool:
        if getattr(subject, "workspace_id", None) != self.workspace.id:
            return False
        if isinstance(subject, Shareable):
            return subject.id not in self.barred(type(subject), level)
        model = type(subject)
        return not any(self._out_of_reach(model, level)) or self._within(model, level).filter(pk=subject.pk).exists()


def refuse_if_suspended(workspace: Workspace) -> None:
    if workspace.suspended_at:
        why = workspace.suspended_reason or "Ask whoever runs this installation."
        raise Forbidden(f"This workspace is suspended. {why}", code="workspace_suspended")
