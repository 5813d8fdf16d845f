from django.urls import path

from casework.operating.pages import agents, audit, cases, memberships, people, queues, workspaces
from casework.operating.site import site

for admin in (
    workspaces.WorkspaceAdmin,
    people.PersonAdmin,
    memberships.MembershipAdmin,
    queues.QueueAdmin,
    agents.AgentAdmin,
    cases.CaseAdmin,
    audit.AuditAdmin,
):
    site.register(admin.page.model, admin)

urlpatterns = [path("admin/", site.urls)]
