from functools import cached_property

from django.db.models import Count

from casework.console.settings.base import SettingsPage
from workspaces.actor import Actor
from workspaces.granting import may_grant
from workspaces.models import Membership
from workspaces.roles import PERMISSIONS, Permission, Role

ABOUT = {
    Role.OWNER: "Everything, including making and removing owners.",
    Role.ADMIN: "Members, settings, connections and the audit log.",
    Role.MANAGER: "Builds and changes every queue and agent.",
    Role.BUILDER: "Builds their own queues and agents.",
    Role.OPERATOR: "Works cases and answers requests.",
    Role.VIEWER: "Reads, and changes nothing.",
}


def grantable(actor: Actor) -> list[tuple[str, str, str]]:
    return [(role.value, role.label, ABOUT[role]) for role in Role if may_grant(actor, role)]


class RolesPage(SettingsPage):
    template = "console/settings/roles.html"
    rows = [(permission.value, [permission in PERMISSIONS[role] for role in Role]) for permission in Permission]

    @cached_property
    def columns(self) -> list[tuple[Role, int]]:
        members = dict(self.actor.visible(Membership).values_list("role").annotate(Count("id")))
        return [(role, members.get(role, 0)) for role in Role]
