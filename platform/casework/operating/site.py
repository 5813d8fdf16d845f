from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.urls import include, path
from django.views.decorators.cache import never_cache
from django.views.generic import RedirectView
from unfold.sites import UnfoldAdminSite  # type: ignore[import-untyped]

from casework.console.middleware import POLICY
from casework.operating.actions.operators import require_operator

View = Callable[..., HttpResponseBase]


class OperatorSite(UnfoldAdminSite):  # type: ignore[misc]
    def admin_view(self, view: View, cacheable: bool = False) -> View:
        """There is no password form here, which would be a way round throttling and second factors."""

        @never_cache
        @wraps(view)
        def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            require_operator(request.user)
            response = view(request, **kwargs)
            response["Content-Security-Policy"] = f"{POLICY}; font-src 'self'"
            return response

        return guarded

    def get_urls(self) -> list[Any]:
        start = self.admin_view(RedirectView.as_view(pattern_name="admin:workspaces_workspace_changelist"))
        return [
            path("", start, name="index"),
            path("login/", start, name="login"),
            *(
                path(f"{admin.opts.app_label}/{admin.opts.model_name}/", include(admin.urls))
                for admin in self._registry.values()
            ),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []


site = OperatorSite()
