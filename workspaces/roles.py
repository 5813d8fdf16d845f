"""The one permission table, for pages, API and sockets."""

from enum import StrEnum

from django.db import models


class Role(models.TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    MANAGER = "manager"
    BUILDER = "builder"
    OPERATOR = "operator"
    VIEWER = "viewer"


class Permission(StrEnum):
    """Each value completes the sentence "You may not ..."."""

    VIEW = "see this workspace"
    ADD_CASES = "add cases"
    WORK = "work cases"
    OPERATE = "cancel or retry cases, or stop runs and agents"
    ANSWER = "answer requests"
    BUILD = "change queues and agents"
    CONNECT = "change connections"
    ADMINISTER = "change this workspace's settings"
    OWN = "act as an owner"


_VIEWER = frozenset({Permission.VIEW})
_OPERATOR = _VIEWER | {Permission.ADD_CASES, Permission.WORK, Permission.OPERATE, Permission.ANSWER}
_MANAGER = _OPERATOR | {Permission.BUILD}
_ADMIN = _MANAGER | {Permission.CONNECT, Permission.ADMINISTER}

PERMISSIONS: dict[str, frozenset[Permission]] = {
    Role.VIEWER: _VIEWER,
    Role.OPERATOR: _OPERATOR,
    Role.BUILDER: _MANAGER,
    Role.MANAGER: _MANAGER,
    Role.ADMIN: _ADMIN,
    Role.OWNER: _ADMIN | {Permission.OWN},
}
ANSWERING_ROLES = [role for role, permissions in PERMISSIONS.items() if Permission.ANSWER in permissions]
