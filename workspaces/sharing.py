"""Restricting a queue, agent or connection, and sharing it with teams and people."""

from typing import Annotated, Any

from django.contrib.auth.models import Group
from guardian.shortcuts import assign_perm, remove_perm
from guardian.utils import get_group_obj_perms_model, get_user_obj_perms_model
from pydantic import Field

from core import db
from core.errors import Invalid
from core.jsontext import JsonObject
from core.live import hints
from core.text import suggest
from core.validation import Input, Name, Slug
from workspaces import audit
from workspaces.actor import Actor, codename
from workspaces.granting import under_lock
from workspaces.models import Membership, Shareable, Team, User, Workspace
from workspaces.roles import Level

SharedAs = Annotated[Level, Field(strict=False)]


class AccessChange(Input):
    """What is not named stays as it is. Null takes a share away."""

    restricted: bool | None = None
    teams: dict[Slug, SharedAs | None] = {}
    people: dict[Name, SharedAs | None] = {}


def access_topic(workspace: Workspace) -> str:
    return f"access.{workspace.id.hex}"


def announce_access(workspace: Workspace) -> None:
    """Every open page reads itself again, and the socket of one that its viewer may no longer see is closed."""
    hints.send(hints.Audience.WEB, [access_topic(workspace)])


def describe_access(subject: Shareable) -> JsonObject:
    def levels(model: Any, name: str) -> dict[str, str]:
        rows = model.objects.filter(content_object=subject).order_by(name).values_list(name, "permission__codename")
        return {holder: permission.partition("_")[0] for holder, permission in rows}

    return {
        "restricted": subject.restricted,
        "teams": levels(get_group_obj_perms_model(subject), "group__team__slug"),
        "people": levels(get_user_obj_perms_model(subject), "user__email"),
    }


def share_with_creator(actor: Actor, subject: Shareable) -> None:
    """This is what makes it a builder's own."""
    if actor.membership:
        assign_perm(codename(type(subject), Level.MANAGE), actor.membership.user, subject)


def unshare_all(membership: Membership) -> None:
    """For one who leaves, so that being invited again brings no old access back."""
    for kind in Shareable.__subclasses__():
        shares = get_user_obj_perms_model(kind())._default_manager
        shares.filter(user=membership.user, content_object__workspace=membership.workspace).delete()


def _holders(actor: Actor, change: AccessChange) -> dict[Group | User, Level | None]:
    known: dict[str, dict[str, Group | User]] = {
        "teams": {team.slug: team.group for team in actor.visible(Team).select_related("group")},
        "people": {member.user.email: member.user for member in actor.visible(Membership).select_related("user")},
    }
    holders = {}
    for field, candidates in known.items():
        for name, level in getattr(change, field).items():
            if (holder := candidates.get(name.strip().lower())) is None:
                mend = suggest(name, candidates)
                raise Invalid.field(f"{field}.{name}", f'"{name}" is not among this workspace\'s {field}. {mend}')
            holders[holder] = level
    return holders


@db.atomic
def change_access(*, actor: Actor, subject: Shareable, change: AccessChange) -> JsonObject:
    # The lock that publishing takes, so that no agent is wired to it by rights that are being taken away.
    actor = under_lock(actor)
    actor.require(subject.changed_with, subject)
    subject.refresh_from_db(fields=["restricted"])
    before = describe_access(subject)
    for holder, level in _holders(actor, change).items():
        for each in Level:
            (assign_perm if each == level else remove_perm)(codename(type(subject), each), holder, subject)
    if change.restricted is not None:
        subject.restricted = change.restricted
        subject.save(update_fields=["restricted"])
    if (after := describe_access(subject)) != before:
        action = f"{subject._meta.model_name}.access_changed"
        audit.record(actor, action, subject.id, subject.slug, before=before, after=after)
        announce_access(actor.workspace)
    return after
