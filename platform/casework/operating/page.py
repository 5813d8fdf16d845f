"""The admin's pages are console pages, so they share its forms, regions and socket."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Model
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from casework.console.forms import ActionForm
from casework.console.page import Page
from casework.operating.actions.operators import acting_in, require_operator
from casework.operating.site import site
from core.errors import NotFound
from workspaces.models import User, Workspace
from workspaces.roles import Permission


def row_url(model: type[Model], row_id: object, view: str = "change", *args: object) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=[row_id, *args])


def list_url(model: type[Model], **filters: str) -> str:
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    return f"{url}?{urlencode(filters)}" if filters else url


def anchor(url: str, text: object) -> SafeString:
    return format_html('<a href="{}"><bdi>{}</bdi></a>', url, text)


def row_link(row: Model, text: object) -> SafeString:
    return anchor(row_url(type(row), row.pk), text)


class Dialog(ActionForm):
    """A form that admin/dialog.html can draw."""

    permission = Permission.OWN
    label: ClassVar[str]
    explanation: ClassVar[str]
    dangerous: ClassVar[bool] = False


class OperatorPage(Page):
    """One row of any workspace. The address names the row, and the row names the workspace."""

    template = "admin/row.html"
    model: ClassVar[type[Model]]
    row: Any = None

    def open_for(self, user: User) -> None:
        require_operator(user)
        self.operator = user
        if "id" in self.kwargs:
            self.row = self._find(self.kwargs["id"])
        self.workspace = self._workspace_of_row()
        self.actor = acting_in(self.workspace, user)
        self.load()

    def _find(self, row_id: UUID) -> Model:
        if (row := self.model._default_manager.filter(pk=row_id).first()) is None:
            raise NotFound(f"There is no such {self.model._meta.verbose_name}.")
        return row

    def _workspace_of_row(self) -> Workspace:
        if getattr(self.row, "workspace_id", None):
            return Workspace.objects.get(id=self.row.workspace_id)
        # A page about no workspace, such as a person's, gets an unsaved one, in which nothing can be found.
        return self.row if isinstance(self.row, Workspace) else Workspace()

    def render(self, status: int = 200) -> HttpResponse:
        context = site.each_context(self.request) | {"page": self, "list": site.get_model_admin(self.model)}
        return render(self.request, self.template, context, status=status)

    def facts(self) -> dict[str, object]:
        return {}

    def offered(self) -> Sequence[str]:
        """The forms that suit the row as it is now."""
        return list(self.form_classes)

    @property
    def buttons(self) -> list[ActionForm]:
        return [self.forms[name] for name in self.offered()]

    @cached_property
    def workspace_link(self) -> SafeString:
        return row_link(self.workspace, self.workspace.name)
