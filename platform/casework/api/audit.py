"""The audit log, and the month's usage."""

from django.http import HttpResponse, StreamingHttpResponse
from rest_framework.request import Request

from casework.administering.audit_export import AuditFormat, export_audit_log
from casework.administering.usage import describe_usage
from casework.api.base import Endpoint, reply
from casework.api.paging import Page, paged
from core.validation import Id
from workspaces.audit_reading import AuditFilter, describe_entries, page_of_entries


class AuditPage(Page, AuditFilter):
    cursor: Id | None = None


class AuditExport(AuditFilter):
    format: AuditFormat = "csv"


class AuditEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        page = self.query(AuditPage)
        listed = page_of_entries(self.actor, page, limit=page.limit + 1, after=page.cursor)
        return paged(self, page, listed, describe_entries, "id")


class AuditExportEndpoint(Endpoint):
    def get(self, request: Request) -> StreamingHttpResponse:
        wanted = self.query(AuditExport)
        return export_audit_log(actor=self.actor, wanted=wanted, format=wanted.format)


class UsageEndpoint(Endpoint):
    def get(self, request: Request) -> HttpResponse:
        return reply(describe_usage(self.actor))
