"""Members, roles, invitations and teams."""

from uuid import UUID

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from casework.administering.inviting import deliver
from casework.administering.membership import change_role, remove_member
from casework.administering.teams import delete_team
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import NumberPage, Page, TextPage, paged, paged_by_place, paged_by_slug
from casework.api.revealing import RevealingEndpoint
from core import limits
from core.errors import Invalid
from core.validation import Id, Input, Name, Slug
from workspaces import invitations
from workspaces.granting import require_own_affairs
from workspaces.members import Email, RoleName, describe_member, members_of
from workspaces.models import Invitation, Membership, Team
from workspaces.roles import PERMISSIONS, Permission
from workspaces.teams import change_team, create_team, describe_team, members_named
from workspaces.workspaces import name_from_slug


class IdPage(Page):
    cursor: Id = UUID(int=0)


class MemberPage(IdPage):
    email: Email | None = None


class RoleChange(Input):
    role: RoleName


class MembersEndpoint(Endpoint):
    @operation("list_members", query=MemberPage, reply=shapes.Listed[shapes.Member])
    def get(self, request: Request) -> HttpResponse:
        """List members."""
        members, page = members_of(self.actor), self.query(MemberPage)
        members = members.filter(user__email=page.email) if page.email else members
        listed = list(members.filter(id__gt=page.cursor).order_by("id")[: page.limit + 1])
        return paged(self, page, listed, lambda found: [describe_member(member) for member in found], "id")


class MemberEndpoint(Endpoint):
    @operation("get_member", reply=shapes.Member)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show a member."""
        return reply(describe_member(self.actor.find(Membership, id=id)))

    @operation("change_role", body=RoleChange, example={"role": "builder"}, reply=shapes.Member)
    def patch(self, request: Request, id: UUID) -> HttpResponse:
        """Change a member's role."""
        member = self.actor.find(Membership, id=id)
        return reply(describe_member(change_role(actor=self.actor, membership=member, role=self.body(RoleChange).role)))

    @operation("remove_member", reply=shapes.Removed)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """Remove a member, or leave the workspace."""
        require_own_affairs(self.actor)
        remove_member(actor=self.actor, membership=self.actor.find(Membership, id=id))
        return reply({"removed": True})


class RolesEndpoint(Endpoint):
    @operation("list_roles", query=NumberPage, reply=shapes.Listed[shapes.RoleRights])
    def get(self, request: Request) -> HttpResponse:
        """List roles and what they may do."""
        self.actor.require(Permission.VIEW)
        roles = [
            {"role": role, "permissions": [each.name.lower() for each in Permission if each in held]}
            for role, held in PERMISSIONS.items()
        ]
        return paged_by_place(self, self.query(NumberPage), roles)


class InvitationsEndpoint(RevealingEndpoint):
    @operation("list_invitations", query=IdPage, reply=shapes.Listed[shapes.Invitation])
    def get(self, request: Request) -> HttpResponse:
        """List open invitations."""
        found, page = invitations.open_invitations(self.actor), self.query(IdPage)
        listed = list(found.filter(id__gt=page.cursor).order_by("id")[: page.limit + 1])
        return paged(self, page, listed, lambda found: [invitations.describe_invitation(each) for each in found], "id")

    @operation(
        "invite",
        body=invitations.NewInvitation,
        example={"email": "clerk@example.com", "role": "operator"},
        reply=shapes.SentInvitation,
        status=201,
    )
    def post(self, request: Request) -> HttpResponse:
        """Invite someone. Without an `email` it makes an open link."""
        self.actor.require(Permission.ADMINISTER)
        invitation, token = invitations.invite(actor=self.actor, new=self.body(invitations.NewInvitation))
        self.reveal = lambda: {"url": (link := deliver(invitation, token)), "mailed": link is None}
        return reply(invitations.describe_invitation(invitation) | {"url": None, "mailed": None}, 201)


class InvitationEndpoint(Endpoint):
    @operation("revoke_invitation", reply=shapes.Revoked)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """Revoke an invitation."""
        invitation = self.actor.find(Invitation, Permission.ADMINISTER, id=id)
        invitations.revoke_invitation(actor=self.actor, invitation=invitation)
        return reply({"revoked": True})


class NewTeam(Input):
    slug: Slug
    name: Name | None = None
    members: list[Email] = Field([], max_length=limits.BATCH)


class TeamChange(Input):
    name: Name | None = None
    add: list[Email] = Field([], max_length=limits.BATCH)
    remove: list[Email] = Field([], max_length=limits.BATCH)


class TeamsEndpoint(Endpoint):
    @operation("list_teams", query=TextPage, reply=shapes.Listed[shapes.Team])
    def get(self, request: Request) -> HttpResponse:
        """List teams."""
        return paged_by_slug(self, self.actor.visible(Team), lambda teams: [describe_team(team) for team in teams])

    @operation(
        "create_team", body=NewTeam, example={"slug": "support", "name": "Support"}, reply=shapes.Team, status=201
    )
    def post(self, request: Request) -> HttpResponse:
        """Create a team."""
        self.actor.require(Permission.ADMINISTER)
        new = self.body(NewTeam)
        members = members_named(self.actor, "members", new.members)
        team = create_team(actor=self.actor, slug=new.slug, name=new.name or name_from_slug(new.slug), members=members)
        return reply(describe_team(team), 201)


class TeamEndpoint(Endpoint):
    @operation("get_team", reply=shapes.Team)
    def get(self, request: Request, slug: str) -> HttpResponse:
        """Show a team."""
        return reply(describe_team(self.actor.find(Team, slug=slug)))

    @operation("change_team", body=TeamChange, example={"name": "Accounts payable"}, reply=shapes.Team)
    def patch(self, request: Request, slug: str) -> HttpResponse:
        """Rename a team, or change who is in it."""
        team, change = self.actor.find(Team, Permission.ADMINISTER, slug=slug), self.body(TeamChange)
        if set(change.add) & set(change.remove):
            raise Invalid.field("remove", 'Name each person in only one of "add" and "remove".')
        joining, leaving = (members_named(self.actor, field, getattr(change, field)) for field in ("add", "remove"))
        team = change_team(actor=self.actor, team=team, name=change.name, joining=joining, leaving=leaving)
        return reply(describe_team(team))

    @operation("delete_team", reply=shapes.Deleted)
    def delete(self, request: Request, slug: str) -> HttpResponse:
        """Delete a team."""
        delete_team(actor=self.actor, team=self.actor.find(Team, Permission.ADMINISTER, slug=slug))
        return reply({"deleted": True})
