from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.paginator import Page as Leaf
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from casework.console.forms import ActionForm
from casework.console.page import Page
from core.errors import Problem
from workspaces.roles import Permission

ROWS = 100


class AdminForm(ActionForm):
    permission = Permission.ADMINISTER

    def refuse(self, problem: Problem) -> None:
        """A fault in one item of a list stands beside the list's field."""
        problem.errors = {name.partition("[")[0]: messages for name, messages in problem.errors.items()}
        super().refuse(problem)


class OwnForm(AdminForm):
    permission = Permission.VIEW


class Ticks(forms.MultipleChoiceField):
    """Drawn by settings/ticks.html. The action checks what was ticked."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def valid_value(self, value: str) -> bool:
        return True


class SettingsPage(Page):
    # A secret that an action has just made. The reply to the POST shows it, since a redirect would have to store it.
    revealed = ""

    def post(self, request: HttpRequest) -> HttpResponse:
        response = super().post(request)
        if not self.revealed:
            return response
        del self.forms
        self.load()
        return self.render(201)

    def leaf(self, rows: Iterable[Any]) -> Leaf[Any]:
        return Paginator(rows, ROWS).get_page(self.request.GET.get("page"))  # type: ignore[arg-type]
