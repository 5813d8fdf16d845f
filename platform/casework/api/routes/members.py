from casework.api import audit, keys, members
from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {
    "members": members.MembersEndpoint,
    "members/<uuid:id>": members.MemberEndpoint,
    "roles": members.RolesEndpoint,
    "invitations": members.InvitationsEndpoint,
    "invitations/<uuid:id>": members.InvitationEndpoint,
    "teams": members.TeamsEndpoint,
    "teams/<slug:slug>": members.TeamEndpoint,
    "keys": keys.KeysEndpoint,
    "keys/<uuid:id>": keys.KeyEndpoint,
    "usage": audit.UsageEndpoint,
    "audit": audit.AuditEndpoint,
    "audit/export": audit.AuditExportEndpoint,
}
