"""Signing in by password or by link. Both end in allauth's login, which asks for the second factor."""

from typing import Any

from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.account.views import LoginView, LogoutView
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.views import View

from casework.console.accounts.identity import hand_to_prover
from workspaces import sign_in_links
from workspaces.models import User

HANDED_OVER = (
    "Your email address is now confirmed. The password set before that no longer works: set a new one. "
    "If someone else made this account, revoke its API keys too."
)


def sign_in(request: HttpRequest, user: User, then: str | None, *, by_link: bool = False) -> HttpResponse:
    # allauth asks only a visitor who is signed out for their code.
    if request.user.is_authenticated:
        logout(request)
    response: HttpResponse = perform_login(request, user, redirect_url=then, signal_kwargs={"by_link": by_link})
    return response


class SignIn(LoginView):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.user.is_authenticated and not self.get_next_url():
            return redirect("/")
        return super().get(request, *args, **kwargs)

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["password" if form.is_bound else "login"].widget.attrs["autofocus"] = True
        return form

    def form_valid(self, form: Any) -> Any:
        if self.request.user.is_authenticated:
            logout(self.request)
        return super().form_valid(form)


class SignOut(LogoutView):
    http_method_names = ["post"]


class SecretLink(View):
    """A page whose address holds a token. Only its POST changes anything, since mail scanners open every link."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        # Keeps the token out of Referer. With "no-referrer" a browser posts "Origin: null", which fails the CSRF check.
        response["Referrer-Policy"] = "strict-origin"
        add_never_cache_headers(response)
        return response


class SignInByLink(SecretLink):
    def get(self, request: HttpRequest, token: str) -> HttpResponse:
        return self._show(sign_in_links.holder(token))

    def post(self, request: HttpRequest, token: str) -> HttpResponse:
        if (user := sign_in_links.redeem(token)) is None:
            return self._show(None)
        if hand_to_prover(user):
            messages.warning(request, HANDED_OVER)
        return sign_in(request, user, get_next_redirect_url(request), by_link=True)

    def _show(self, holder: User | None) -> HttpResponse:
        context = {"holder": holder, "next": get_next_redirect_url(self.request) or ""}
        return render(self.request, "accounts/link.html", context, status=200 if holder else 410)
