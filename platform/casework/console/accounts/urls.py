"""Only the parts of allauth that Casework uses. A path listed twice also has the name that allauth knows it by."""

from allauth.account.views import reauthenticate
from allauth.mfa.base import views as codes
from allauth.mfa.recovery_codes import views as recovery
from allauth.socialaccount.providers.openid_connect.views import callback
from django.urls import path, re_path
from django.views.decorators.cache import never_cache
from django.views.generic import TemplateView

from casework.console.accounts import account, passwords, signing_in, signing_up, single_sign_on, switching, two_factor

_sign_in = signing_in.SignIn.as_view()
_sign_up = signing_up.SignUp.as_view()

urlpatterns = [
    path("", switching.workspaces, {"choose": False}),
    path("workspaces/", switching.workspaces, {"choose": True}, name="workspaces"),
    path("workspaces/new/", switching.new_workspace, name="new-workspace"),
    path("sign-in/", _sign_in, name="sign-in"),
    path("sign-in/", _sign_in, name="account_login"),
    path("sign-in/code/", two_factor.AskForCode.as_view(), name="mfa_authenticate"),
    path("sign-in/<slug:token>/", signing_in.SignInByLink.as_view(), name="sign-in-link"),
    path("sign-out/", signing_in.SignOut.as_view(), name="sign-out"),
    path("sign-on/<slug:provider_id>/", single_sign_on.start, name="openid_connect_login"),
    path("sign-on/<slug:provider_id>/callback/", callback, name="openid_connect_callback"),
    path("sign-up/", _sign_up, name="sign-up"),
    path("sign-up/", _sign_up, name="account_signup"),
    path("sign-up/<str:token>/", signing_up.FinishSignUp.as_view(), name="finish-sign-up"),
    path("join/<slug:token>/", signing_up.Join.as_view(), name="join"),
    path("password/", passwords.Password.as_view(), name="password"),
    path("password/reset/", passwords.AskForReset.as_view(), name="account_reset_password"),
    path(
        "password/reset/sent/",
        TemplateView.as_view(template_name="accounts/mail_sent.html"),
        name="account_reset_password_done",
    ),
    re_path(
        r"^password/reset/(?P<uidb36>[0-9a-f]{32})-(?P<key>[\w-]+)/$",
        never_cache(passwords.Reset.as_view()),
        name="account_reset_password_from_key",
    ),
    path("account/", account.account, name="account"),
    path("account/", account.account, name="mfa_index"),
    path("account/confirm/", reauthenticate, name="account_reauthenticate"),
    path("account/confirm/code/", codes.reauthenticate, name="mfa_reauthenticate"),
    path("account/sign-ons/", account.Unlink.as_view(), name="socialaccount_connections"),
    path("account/two-factor/", never_cache(two_factor.TurnOn.as_view()), name="mfa_activate_totp"),
    path("account/two-factor/off/", two_factor.TurnOff.as_view(), name="mfa_deactivate_totp"),
    path("account/recovery-codes/", two_factor.RecoveryCodes.as_view(), name="mfa_view_recovery_codes"),
    path("account/recovery-codes/new/", recovery.generate_recovery_codes, name="mfa_generate_recovery_codes"),
    path("account/recovery-codes/download/", recovery.download_recovery_codes, name="mfa_download_recovery_codes"),
]
