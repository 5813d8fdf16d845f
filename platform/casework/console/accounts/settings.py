"""django-allauth's settings, and the operator's choices about accounts. `casework.settings` takes them all in."""

import os
from typing import Any
from urllib.parse import urlsplit

_HERE = "casework.console.accounts"


def _single_sign_on(issuer: str) -> dict[str, Any]:
    parts = urlsplit(issuer)
    on_loopback = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not (on_loopback or (parts.scheme == "https" and parts.hostname)):
        raise SystemExit("CASEWORK_OIDC_ISSUER must be an https URL, such as https://login.example.com/realms/staff.")
    client_id, secret = (os.environ.get(f"CASEWORK_OIDC_CLIENT_{part}") for part in ("ID", "SECRET"))
    if not (client_id and secret):
        raise SystemExit("CASEWORK_OIDC_ISSUER needs CASEWORK_OIDC_CLIENT_ID and CASEWORK_OIDC_CLIENT_SECRET.")
    domains = os.environ.get("CASEWORK_OIDC_TRUSTED_DOMAINS", "").replace(",", " ").split()
    return {
        "provider_id": "oidc",
        "name": os.environ.get("CASEWORK_OIDC_NAME") or "single sign-on",
        "client_id": client_id,
        "secret": secret,
        "settings": {"server_url": issuer, "oauth_pkce_enabled": True, "verified_email": domains},
    }


_sign_up = os.environ.get("CASEWORK_SIGN_UP") or "closed"
if _sign_up not in ("open", "closed"):
    raise SystemExit('CASEWORK_SIGN_UP must be "open" or "closed".')
SIGN_UP_OPEN = _sign_up == "open"

_workspaces = os.environ.get("CASEWORK_WORKSPACES_PER_PERSON") or "5"
if not _workspaces.isdecimal():
    raise SystemExit("CASEWORK_WORKSPACES_PER_PERSON must be a whole number. With 0, only the operator makes them.")
WORKSPACES_PER_PERSON = int(_workspaces)

_issuer = os.environ.get("CASEWORK_OIDC_ISSUER", "").rstrip("/")
SINGLE_SIGN_ON = _single_sign_on(_issuer) if _issuer else None

ACCOUNT_APPS = [
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    _HERE,
]
AUTHENTICATION_BACKENDS = [f"{_HERE}.backend.Backend", "guardian.backends.ObjectPermissionBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
PASSWORD_RESET_TIMEOUT = 3600
CACHES = {"default": {"BACKEND": f"{_HERE}.cache.SharedCache"}}

ACCOUNT_ADAPTER = f"{_HERE}.adapters.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
# An address is proved before its account is made. See `identity`.
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_SESSION_REMEMBER = True
# Going back to the sign-in page starts afresh, instead of asking for the last person's code again.
ACCOUNT_AUTHENTICATED_LOGIN_REDIRECTS = False
# A whole office may share one address, so the limits by address are loose and those by account are tight.
ACCOUNT_RATE_LIMITS = {
    "login": "120/m/ip",
    "login_failed": "30/m/ip,5/5m/key,20/h/key",
    "reset_password": "20/m/ip,5/h/key",
    "signup": "30/m/ip,600/h/ip,5/h/key",
}

MFA_ADAPTER = f"{_HERE}.adapters.TwoFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Casework"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True

SOCIALACCOUNT_ADAPTER = f"{_HERE}.single_sign_on.SingleSignOnAdapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [SINGLE_SIGN_ON] if SINGLE_SIGN_ON else []}}
