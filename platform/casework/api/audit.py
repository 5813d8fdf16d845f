"""The audit log, and the month's usage."""

from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from rest_framework.request import Request

from casework.administering.audit_export import AuditFormat, export_audit_log
from casework.administering.usage import describe_usage
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import File, operation
from casework.api.paging import Page, paged
from casework.exporting.writers import CONTENT_TYPES
from core.validation import Id
from workspaces.audit_reading import AuditFilter, describe_entries, page_of_entries
from workspaces.models import AuditEntry
from workspaces.roles import Permission


class AuditPage(Page, AuditFilter):
    cursor: Id | None = None


class AuditExport(AuditFilter):
    format: AuditFormat = "csv"


class AuditEndpoint(Endpoint):
    @operation("list_audit_entries", query=AuditPage, reply=shapes.Listed[shapes.AuditEntry])
    def get(self, request: Request) -> HttpResponse:
        """Read the audit log. Newest first."""
        page = self.query(AuditPage)
        listed = page_of_entries(self.actor, page, limit=page.limit + 1, after=page.cursor)
        return paged(self, page, listed, describe_entries, "id")


class AuditEntryEndpoint(Endpoint):
    @operation("get_audit_entry", reply=shapes.AuditEntry)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show an entry of the audit log."""
        return reply(describe_entries([self.actor.find(AuditEntry, Permission.ADMINISTER, id=id)])[0])


class AuditExportEndpoint(Endpoint):
    @operation(
        "export_audit_log", query=AuditExport, reply=File((CONTENT_TYPES["csv"], CONTENT_TYPES["jsonl"])), costly=True
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Export the audit log."""
        wanted = self.query(AuditExport)
        return export_audit_log(actor=self.actor, wanted=wanted, format=wanted.format)


class UsageEndpoint(Endpoint):
    @operation("get_usage", reply=shapes.Usage)
    def get(self, request: Request) -> HttpResponse:
        """Show this month's usage."""
        return reply(describe_usage(self.actor))
