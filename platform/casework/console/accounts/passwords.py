from typing import Any

from allauth.account.forms import ChangePasswordForm, SetPasswordForm
from allauth.account.views import PasswordResetFromKeyView, PasswordResetView
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.mixins import LoginRequiredMixin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.generic import FormView

from casework.console.accounts import sessions
from casework.console.accounts.identity import hand_to_prover
from casework.console.accounts.sessions import Shown
from core.errors import Problem


class Password(LoginRequiredMixin, FormView[Any]):
    """allauth's two forms on one page, since a sign-in link must be able to replace a password that exists."""

    template_name = "accounts/password.html"

    def get_form(self, form_class: Any = None) -> Any:
        user = self.request.user
        assert user.is_authenticated
        needs_old = user.has_usable_password() and not sessions.is_fresh(self.request, Shown.LINK)
        return (ChangePasswordForm if needs_old else SetPasswordForm)(user, **self.get_form_kwargs())

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return ratelimit.consume_or_429(request, action="change_password") or super().post(request)

    def form_valid(self, form: Any) -> HttpResponse:
        form.save()
        update_session_auth_hash(self.request, form.user)
        self.request.session.pop(Shown.LINK.value, None)
        messages.success(self.request, "Your password is saved.")
        return redirect("account")


class AskForReset(PasswordResetView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not settings.EMAIL_HOST:
            return render(request, "accounts/no_mail.html")
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: Any) -> Any:
        try:
            return super().form_valid(form)
        except Problem as problem:
            form.add_error(None, problem.detail)
            return self.form_invalid(form)


class Reset(PasswordResetFromKeyView):
    """Signs nobody in, so the second factor is still asked for."""

    success_url = reverse_lazy("sign-in")

    def logout(self) -> None:
        """allauth would sign another person out on a GET."""

    def form_valid(self, form: Any) -> Any:
        logout(self.request)
        with transaction.atomic():
            hand_to_prover(self.reset_user)
            return super().form_valid(form)
