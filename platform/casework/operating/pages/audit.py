from django.contrib.admin import display
from django.utils.safestring import SafeString

from casework.console.tags import when
from casework.operating.lists import InWorkspace, LongListing
from casework.operating.page import OperatorPage
from workspaces.models import AuditEntry


class AuditEntryPage(OperatorPage):
    template = "admin/audit_entry.html"
    model = AuditEntry
    row: AuditEntry

    def load(self) -> None:
        self.title = self.row.action

    def facts(self) -> dict[str, object]:
        entry = self.row
        return {
            "Workspace": self.workspace_link if entry.workspace_id else "None",
            "When": when(entry.created_at, "second"),
            "Who": entry.actor,
            "Subject": entry.subject,
        }


class AuditAdmin(LongListing):
    heading = "Audit log"
    page = AuditEntryPage
    list_display = ("action", "subject", "actor", "in_workspace", "time")
    list_filter = (InWorkspace,)
    list_select_related = ("workspace",)
    search_fields = ("action", "subject", "actor")
    search_help_text = "Action, subject or actor"

    @display(description="When")
    def time(self, entry: AuditEntry) -> SafeString:
        return when(entry.created_at, "second")
