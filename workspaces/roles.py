"""The one permission table, for pages, admin, API and sockets. docs/access.md prints it."""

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

    VIEW = "see queues, cases and agents"
    ADD_CASES = "add cases"
    SIGNAL = "send signals"
    WORK = "work cases"
    OPERATE = "cancel or retry cases, or start, stop and pause work"
    ANSWER = "answer requests"
    BUILD = "create or change queues and agents"
    CONNECT = "change connections"
    BUILD_ALL = "see and change every queue and agent"
    CONNECT_ALL = "create connections, or see and change every one"
    ADMINISTER = "manage this workspace's settings, members and audit log"
    OWN = "act as an owner"


_VIEWER = frozenset({Permission.VIEW})
_OPERATOR = _VIEWER | {Permission.ADD_CASES, Permission.SIGNAL, Permission.WORK, Permission.OPERATE, Permission.ANSWER}
_BUILDER = _OPERATOR | {Permission.BUILD, Permission.CONNECT}
_MANAGER = _BUILDER | {Permission.BUILD_ALL}
_ADMIN = _MANAGER | {Permission.CONNECT_ALL, Permission.ADMINISTER}

PERMISSIONS: dict[str, frozenset[Permission]] = {
    Role.VIEWER: _VIEWER,
    Role.OPERATOR: _OPERATOR,
    Role.BUILDER: _BUILDER,
    Role.MANAGER: _MANAGER,
    Role.ADMIN: _ADMIN,
    Role.OWNER: _ADMIN | {Permission.OWN},
}
ANSWERING_ROLES = [role for role, permissions in PERMISSIONS.items() if Permission.ANSWER in permissions]


class Level(StrEnum):
    """How far a queue, agent or connection is shared. Each includes those before it, and none lifts a role."""

    VIEW = "view"
    WORK = "work"
    MANAGE = "manage"

    @classmethod
    def needed_for(cls, permission: Permission) -> "Level":
        if permission == Permission.VIEW:
            return cls.VIEW
        return cls.WORK if permission in _OPERATOR else cls.MANAGE

    def and_above(self) -> list["Level"]:
        return list(Level)[list(Level).index(self) :]


class Scope(StrEnum):
    """A part of its member's rights that an API key carries."""

    ALL = "all"
    READ = "read"
    ADD = "add"
    SIGNAL = "signal"
    WORK = "work"
    OPERATE = "operate"
    ANSWER = "answer"
    BUILD = "build"
    CONNECT = "connect"
    ADMIN = "admin"


SCOPES: dict[str, frozenset[Permission]] = {
    Scope.ALL: frozenset(Permission),
    Scope.READ: _VIEWER,
    Scope.ADD: frozenset({Permission.ADD_CASES}),
    Scope.SIGNAL: frozenset({Permission.SIGNAL}),
    Scope.WORK: frozenset({Permission.WORK}),
    Scope.OPERATE: _VIEWER | {Permission.OPERATE},
    Scope.ANSWER: _VIEWER | {Permission.ANSWER},
    Scope.BUILD: _VIEWER | {Permission.BUILD, Permission.BUILD_ALL},
    Scope.CONNECT: _VIEWER | {Permission.CONNECT, Permission.CONNECT_ALL},
    Scope.ADMIN: _VIEWER | {Permission.ADMINISTER},
}
