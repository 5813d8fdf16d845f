from django.urls import URLPattern, path

from casework.console.settings import audit, general, keys, members, roles, teams, usage

in_workspace: list[URLPattern] = [
    path("settings/", general.GeneralPage.as_view(), name="settings"),
    path("settings/members/", members.MembersPage.as_view(), name="members"),
    path("settings/members/<uuid:id>/", members.MemberPage.as_view(), name="member"),
    path("settings/teams/", teams.TeamsPage.as_view(), name="teams"),
    path("settings/teams/<slug:slug>/", teams.TeamPage.as_view(), name="team"),
    path("settings/roles/", roles.RolesPage.as_view(), name="roles"),
    path("settings/keys/", keys.KeysPage.as_view(), name="keys"),
    path("settings/keys/<uuid:id>/", keys.KeyPage.as_view(), name="key"),
    path("settings/usage/", usage.UsagePage.as_view(), name="usage"),
    path("settings/audit/", audit.AuditPage.as_view(), name="audit"),
    path("settings/audit/export/", audit.AuditExportPage.as_view(), name="audit-export"),
    path("settings/audit/<uuid:id>/", audit.AuditEntryPage.as_view(), name="audit-entry"),
]
