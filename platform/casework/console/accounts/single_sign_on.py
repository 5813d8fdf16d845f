"""OpenID Connect. Casework decides whose account a sign-on is; allauth's own sign-up is never reached."""

import hashlib
import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.openid_connect import views
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from casework.console.accounts import identity
from casework.console.accounts.signing_in import HANDED_OVER
from casework.console.accounts.signing_up import may_sign_up
from core import clock, limits
from workspaces.models import User

logger = logging.getLogger(__name__)


@require_POST
@never_cache
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Browsers hold every redirect after a form to `form-action`, and a provider may pass through any of its hosts.

    So the form is answered with a page, which moves on by itself.
    """
    response: HttpResponse = views.login(request, provider_id)
    if response.status_code != 302:
        return response
    page = render(request, "accounts/leaving.html", {"url": response["Location"]})
    page["Refresh"] = f"0; url={response['Location']}"
    return page


def _refuse(request: HttpRequest, reason: str, status: int = 403) -> NoReturn:
    raise ImmediateHttpResponse(render(request, "accounts/not_signed_on.html", {"reason": reason}, status=status))


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        # A subject is unique only within its issuer, and the operator may change to another.
        subject = f"{sociallogin.provider.app.settings['server_url']} {sociallogin.account.uid}"
        sociallogin.account.uid = hashlib.sha256(subject.encode()).hexdigest()
        sociallogin.user.name = str(data.get("name") or "")[: limits.NAME_CHARS]
        # allauth may keep this unsaved user in the session, where a database default cannot go.
        sociallogin.user.created_at = clock.now()
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") == AuthProcess.CONNECT:
            return
        email = next((address.email.lower() for address in sociallogin.email_addresses if address.verified), None)
        if email is None:
            _refuse(
                request,
                "Your provider has not verified your email address. Verify it there, or sign in another way and "
                "link the sign-on from your account page.",
            )
        with transaction.atomic():
            sociallogin.connect(request, self._owner_of(email, request, sociallogin))

    def _owner_of(self, email: str, request: HttpRequest, sociallogin: Any) -> User:
        if user := User.objects.filter(email=email).first():
            if identity.hand_to_prover(user):
                messages.warning(request, HANDED_OVER)
            return user
        if not may_sign_up(email, sociallogin.state.get("next") or ""):
            _refuse(request, f"{email} has no account here. If you were invited, open the link in your invitation.")
        return identity.create_account(email=email, name=sociallogin.user.name, password=None, proved=True)

    def on_authentication_error(self, request: HttpRequest, provider: Any, **failure: Any) -> None:
        if failure["error"] == AuthError.CANCELLED:
            _refuse(request, "The sign-on was canceled.", 401)
        logger.warning("Single sign-on failed: %r", failure["exception"] or request.GET.get("error", "stale")[:100])
        _refuse(
            request, "The sign-on did not finish. Try again, and if it keeps failing tell whoever runs Casework.", 401
        )
