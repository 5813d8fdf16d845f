from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib.admin import display
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from casework.console.tags import status, when
from casework.console.wording import in_words
from casework.operating.lists import Choice, InWorkspace, LongListing
from casework.operating.newest_cases import newest_case_ids
from casework.operating.page import row_link
from casework.operating.pages.case import CaseDataPage, CasePage, EventDetailPage
from core.text import clip, storable
from queues.models import Case, Queue
from queues.vocabulary import Status


class CasesInWorkspace(InWorkspace):
    column = "queue__workspace__slug"


class InQueue(Choice):
    title = parameter_name = "queue"
    column = "queue__slug"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        slug = storable(request.GET.get("workspace", ""))
        return list(Queue.objects.filter(workspace__slug=slug).order_by("name").values_list("slug", "name"))


class WithStatus(Choice):
    title = parameter_name = column = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(each.value, in_words(each)) for each in Status]


class CaseAdmin(LongListing):
    heading = "Cases"
    page = CasePage
    other_pages = {
        "data": ("<uuid:id>/data/", CaseDataPage),
        "event": ("<uuid:id>/events/<int:seq>/", EventDetailPage),
    }
    list_display = ("title", "in_workspace", "in_queue", "state", "when_added")
    list_filter = (CasesInWorkspace, InQueue, WithStatus)
    search_fields = ("id",)
    search_help_text = "A case's id"

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Case], text: str) -> tuple[QuerySet[Case], bool]:
        with suppress(ValueError):
            return rows.filter(id=UUID(text.strip())) if text.strip() else rows, False
        return rows.none(), False

    def newest(self, request: HttpRequest, rows: QuerySet[Any], before: UUID | None, limit: int) -> Sequence[Model]:
        wanted = {name: value for name in ("q", "workspace", "queue", "status") if (value := request.GET.get(name))}
        if wanted and "q" not in wanted and not rows.query.is_empty():
            columns = {"workspace": "workspace__slug", "queue": "slug"}
            queues = Queue.objects.filter(
                **{column: wanted[name] for name, column in columns.items() if name in wanted}
            )
            statuses = [wanted["status"]] if "status" in wanted else [each.value for each in Status]
            ids = newest_case_ids(list(queues.values_list("id", flat=True)), statuses, before, limit)
            rows = Case.objects.filter(id__in=ids)
        shown = ("status", "created_at", "content__title", "queue__name", "queue__workspace__slug")
        return super().newest(request, rows.select_related("content", "queue__workspace").only(*shown), before, limit)

    def title(self, case: Case) -> str:
        return clip(case.content.title, 120)

    @display(description="Workspace")
    def in_workspace(self, row: Case) -> SafeString:
        return super().in_workspace(row.queue)

    @display(description="Queue")
    def in_queue(self, case: Case) -> SafeString:
        return row_link(case.queue, case.queue.name)

    @display(description="Status")
    def state(self, case: Case) -> SafeString:
        return status(case.status)

    @display(description="Added")
    def when_added(self, case: Case) -> SafeString:
        return when(case.created_at)
