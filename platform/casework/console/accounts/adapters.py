"""Where allauth's flows meet Casework's rules."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from agents.connections import secrets
from casework.console.accounts import sessions
from casework.console.accounts.identity import must_prove_address
from casework.console.accounts.sessions import Shown
from casework.public_url import public_url
from core.errors import Problem
from workspaces.models import User

logger = logging.getLogger(__name__)

# The page that follows says as much.
UNSAID = ("account/messages/logged_in.txt", "account/messages/logged_out.txt")


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "That email and password do not match.",
        "too_many_login_attempts": "Too many failed attempts. Wait a few minutes, then try again.",
    }

    def pre_login(self, request: HttpRequest, user: User, **login: Any) -> HttpResponse | None:
        if user.is_active and not must_prove_address(user):
            return None
        return render(request, "accounts/shut_out.html", {"person": user}, status=403)

    def post_login(self, request: HttpRequest, user: User, **login: Any) -> Any:
        """Runs only after the second factor."""
        sessions.note(request, Shown.SIGN_IN)
        if (login["signal_kwargs"] or {}).get("by_link"):
            sessions.note(request, Shown.LINK)
        return super().post_login(request, user, **login)

    def is_reauthentication_required(self, *, app: str, **options: Any) -> bool:
        """Not just after signing in, nor of someone who has neither a password nor a code to give."""
        can_be_asked = bool(self.get_reauthentication_methods(self.request.user))
        return can_be_asked and not sessions.is_fresh(self.request, Shown.SIGN_IN)

    def is_safe_url(self, url: str) -> bool:
        """allauth would allow any port of any allowed host, which includes the visitor's own localhost."""
        return url_has_allowed_host_and_scheme(url, self.request.get_host(), self.request.is_secure())

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *rest: Any, **more: Any
    ) -> None:
        if message_template not in UNSAID:
            super().add_message(request, level, message_template, *rest, **more)

    def get_reset_password_from_key_url(self, key: str) -> str:
        return public_url(reverse("account_reset_password_from_key", args=key.split("-", 1)))

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            logger.warning("An email about an account was not sent: %s", error)
            raise Problem("The email could not be sent. Try again later, or tell whoever runs Casework.") from None


class TwoFactorAdapter(DefaultMFAAdapter):
    error_messages = DefaultMFAAdapter.error_messages | {"incorrect_code": "That code is wrong, or was used already."}

    def encrypt(self, text: str) -> str:
        return secrets.seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return secrets.unseal(encrypted_text)
        except secrets.SecretUnreadable:
            raise Problem(
                "Your code cannot be checked, because this host lacks the key that your secret was sealed with. "
                "Tell whoever runs Casework."
            ) from None
