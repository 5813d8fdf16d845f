"""Signing in and out, and passwords."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.views import View
from django.views.decorators.http import require_safe

from core import clock
from workspaces import sign_in_links
from workspaces.models import Membership, User

# A link stands in for a forgotten password, but only just after it was followed.
LINK_FOLLOWED = "link_followed_at"
LINK_PROVES_FOR = timedelta(minutes=30)


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That email and password do not match."}


class SignIn(views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm


class SignInByLink(views.RedirectURLMixin, View):
    next_page = "/"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        # Keeps the token out of Referer. With "no-referrer" a browser posts "Origin: null", which fails the CSRF check.
        response["Referrer-Policy"] = "strict-origin"
        add_never_cache_headers(response)
        return response

    def get(self, request: HttpRequest, token: str) -> HttpResponse:
        return self._show(sign_in_links.holder(token))

    def post(self, request: HttpRequest, token: str) -> HttpResponse:
        if (user := sign_in_links.redeem(token)) is None:
            return self._show(None)
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        request.session[LINK_FOLLOWED] = clock.now().timestamp()
        return redirect(self.get_success_url())

    def _show(self, holder: User | None) -> HttpResponse:
        context = {"holder": holder, "next": self.get_redirect_url()}
        return render(self.request, "accounts/link.html", context, status=200 if holder else 410)


class Password(views.PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = "/"

    def get_form_class(self) -> Any:
        assert self.request.user.is_authenticated
        since_link = clock.now().timestamp() - self.request.session.get(LINK_FOLLOWED, 0)
        proven = since_link < LINK_PROVES_FOR.total_seconds() or not self.request.user.has_usable_password()
        return SetPasswordForm if proven else PasswordChangeForm

    def form_valid(self, form: Any) -> HttpResponse:
        self.request.session.pop(LINK_FOLLOWED, None)
        messages.success(self.request, "Your password is saved.")
        return super().form_valid(form)


@require_safe
@login_required
def workspaces(request: HttpRequest, *, choose: bool) -> HttpResponse:
    assert request.user.is_authenticated
    memberships = Membership.objects.filter(user=request.user).select_related("workspace").order_by("workspace__name")
    if not choose and len(memberships) == 1:
        return redirect("home", memberships[0].workspace.slug)
    return render(request, "accounts/workspaces.html", {"memberships": memberships})
