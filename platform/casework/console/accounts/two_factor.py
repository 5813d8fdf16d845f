"""A workspace that requires two-factor lets in only sessions that have shown a code."""

from typing import Any

from allauth.account.authentication import get_authentication_records
from allauth.account.utils import get_next_redirect_url
from allauth.mfa.base.views import AuthenticateView
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.views import ViewRecoveryCodesView
from allauth.mfa.totp.views import ActivateTOTPView, DeactivateTOTPView
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from casework.console.accounts import sessions
from casework.console.accounts.sessions import Shown
from core import db
from core.errors import Forbidden, NotFound
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import User, Workspace

SET_UP_HERE = "two_factor_set_up_here"


class TwoFactorNeeded(Forbidden):
    code = "two_factor_needed"

    def __init__(self, route: str) -> None:
        super().__init__("This workspace requires two-factor sign-in.")
        self.route = route


def has_two_factor(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def require_two_factor(request: HttpRequest, user: User, workspace: Workspace) -> None:
    if not workspace.require_two_factor:
        return
    if not has_two_factor(user):
        raise TwoFactorNeeded("mfa_activate_totp")
    # A session from before it was set up has shown only a password.
    methods = {record["method"] for record in get_authentication_records(request, user)}
    if "mfa" not in methods and not request.session.get(SET_UP_HERE):
        raise TwoFactorNeeded("mfa_reauthenticate")


def _audit(user: User, action: str, by: str = "") -> None:
    for member in user.memberships.select_related("workspace"):
        actor = Actor.platform(member.workspace, by) if by else Actor.of(member)
        audit.record(actor, action, member.id, user.email)


@db.atomic
def reset_two_factor(*, user: User, by: str = "The operator") -> None:
    """The operator's way back in for someone who has lost both their app and their recovery codes."""
    if not Authenticator.objects.filter(user=user).delete()[0]:
        raise NotFound(f"{user.email} has no two-factor to reset.")
    audit.record_for_installation(by, "member.two_factor_reset", user)
    _audit(user, "member.two_factor_reset", by)


class AskForCode(AuthenticateView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # allauth takes a form without a code for a security key's, even with those turned off.
        if request.method == "POST" and "code" not in request.POST:
            return redirect(request.path)
        return super().dispatch(request, *args, **kwargs)

    def get_context_data(self, **context: Any) -> Any:
        self.auth_form.fields["code"].widget.attrs["autofocus"] = True
        return super().get_context_data(**context)


class TurnOn(ActivateTOTPView):
    def get_context_data(self, **context: Any) -> Any:
        strict = self.request.user.memberships.filter(workspace__require_two_factor=True).first()
        return super().get_context_data(required_by=strict and strict.workspace, **context)

    def get_success_url(self) -> str:
        return reverse("mfa_view_recovery_codes", query={"next": get_next_redirect_url(self.request) or ""})

    @db.atomic
    def form_valid(self, form: Any) -> Any:
        response = super().form_valid(form)
        self.request.session[SET_UP_HERE] = True
        sessions.note(self.request, Shown.SIGN_IN)
        _audit(self.request.user, "member.two_factor_on")
        return response


class TurnOff(DeactivateTOTPView):
    @db.atomic
    def form_valid(self, form: Any) -> Any:
        response = super().form_valid(form)
        _audit(self.request.user, "member.two_factor_off")
        return response


class RecoveryCodes(ViewRecoveryCodesView):
    def get_context_data(self, **context: Any) -> Any:
        return super().get_context_data(next=get_next_redirect_url(self.request), **context)
