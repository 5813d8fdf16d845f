"""Unfold's lists, with everything that writes taken out. Changes are made on a row's page, by actions."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar
from uuid import UUID

from django.contrib.admin import ShowFacets, SimpleListFilter, display
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe
from unfold.admin import ModelAdmin  # type: ignore[import-untyped]
from unfold.views import ChangeList  # type: ignore[import-untyped]

from casework.operating.page import OperatorPage, list_url, row_link
from core.errors import Problem
from core.validation import Id, Input, parse
from workspaces.models import Workspace

ROWS_PER_PAGE = 50


class Choice(SimpleListFilter):
    """Drawn as a select. `column` must equal the choice."""

    column: ClassVar[str]

    def has_output(self) -> bool:
        return bool(self.lookup_choices or self.value())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (value := self.value()):
            return queryset
        return queryset.filter(**{self.column: value}) if value in dict(self.lookup_choices) else queryset.none()


class InWorkspace(Choice):
    title = parameter_name = "workspace"
    column = "workspace__slug"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(slug, slug) for slug in Workspace.objects.order_by("slug").values_list("slug", flat=True)]


class Listing(ModelAdmin):  # type: ignore[misc]
    heading: ClassVar[str]
    page: ClassVar[type[OperatorPage]]
    # By name: the path and page of each further view.
    other_pages: ClassVar[Mapping[str, tuple[str, type[OperatorPage]]]] = {}

    change_list_template = "admin/list.html"
    actions = None
    sortable_by = ()
    list_per_page = ROWS_PER_PAGE
    show_facets = ShowFacets.NEVER
    show_full_result_count = False

    def get_urls(self) -> list[URLPattern]:
        pages = {"change": ("<uuid:id>/change/", self.page), **self.other_pages}
        views = {name: (route, page.as_view()) for name, (route, page) in pages.items()}
        views["changelist"] = ("", require_safe(self.changelist_view))
        return [
            path(route, self.admin_site.admin_view(view), name=f"{self.opts.app_label}_{self.opts.model_name}_{name}")
            for name, (route, view) in views.items()
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        # Django would filter and sort by any column, which lets a password hash be guessed letter by letter.
        if unknown := request.GET.keys() - self.parameters():
            raise Problem(f'This list has no parameter "{min(unknown)}".')
        response: HttpResponse = super().changelist_view(request, {"list": self})
        return response

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        self.prepare(changelist.result_list)
        return changelist

    def prepare(self, rows: Sequence[Any]) -> None:
        """Read at once, for a page of rows, what their columns need."""

    def parameters(self) -> set[str]:
        return {"q", "p", "e", *(choice.parameter_name for choice in self.list_filter)}

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    @property
    def url(self) -> str:
        return list_url(self.model)

    @display(description="Workspace")
    def in_workspace(self, row: Any) -> SafeString:
        return row_link(row.workspace, row.workspace.slug) if row.workspace else SafeString("None")


class _Cursor(Input):
    before: Id | None = None


class _NewestFirst(ChangeList):  # type: ignore[misc]
    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        return {name: value for name, value in super().get_filters_params(params).items() if name != "before"}

    def get_results(self, request: HttpRequest) -> None:
        self.before = parse(_Cursor, {"before": request.GET.get("before")}).before
        rows = self.model_admin.newest(request, self.queryset, self.before, self.list_per_page + 1)
        self.result_list = rows[: self.list_per_page]
        self.result_count = self.full_result_count = len(self.result_list)
        self.older = self.result_list[-1].id if len(rows) > self.list_per_page else None


class LongListing(Listing):
    """Too long to count or to sort. Ids grow with time, so the primary key serves for both order and paging."""

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return _NewestFirst

    def parameters(self) -> set[str]:
        return super().parameters() | {"before"}

    def newest(self, request: HttpRequest, rows: QuerySet[Any], before: UUID | None, limit: int) -> Sequence[Model]:
        return list((rows.filter(id__lt=before) if before else rows).order_by("-id")[:limit])
