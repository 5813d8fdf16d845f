from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from core import durations
from core.fields import JsonTextField
from workspaces.models import Shareable
from workspaces.roles import Permission


class Connection(Shareable):
    kind = models.TextField()
    # Everything but the secret, so it is safe to show and to audit.
    settings = JsonTextField()
    sealed_secret = models.TextField(default="")
    # What an MCP server last said that it offers. The other kinds' tools follow from their settings.
    tools = JsonTextField(null=True)
    # The names of all that it has ever listed as writing.
    writing_tools = JsonTextField(default=list)
    tools_listed_at = models.DateTimeField(null=True)
    # The latest slot given out under `calls_per_second`. It may lie ahead.
    last_turn_at = models.DateTimeField(null=True)
    # Tries that got no usable answer since the last that did.
    failures_in_a_row = models.PositiveIntegerField(default=0)
    last_failure = models.TextField(default="")

    changed_with = Permission.CONNECT
    open_with = Permission.CONNECT_ALL

    class Meta(Shareable.Meta):
        constraints = [models.UniqueConstraint(name="connection_slug_is_unique", fields=["workspace", "slug"])]

    @property
    def timeout_seconds(self) -> float:
        return durations.parse(self.settings["timeout"]).total_seconds()


class ConnectionUserShare(UserObjectPermissionBase):
    content_object = models.ForeignKey(Connection, models.CASCADE)


class ConnectionTeamShare(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Connection, models.CASCADE)
