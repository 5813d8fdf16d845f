"""Set from the environment; docs/configuration.md lists the variables."""

import base64
import os
import secrets
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from casework import places
from casework.console.accounts.settings import *  # noqa: F403
from casework.console.accounts.settings import ACCOUNT_APPS
from casework.localdb.cluster import Cluster
from casework.notices.mail_server import mail_server
from casework.operating import set_up as operating
from casework.storages import storages
from core import limits

django_stubs_ext.monkeypatch()


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _key(variable: str, file: str, make: Callable[[], str]) -> str:
    return os.environ.get(variable) or places.made_once(places.data_dir() / file, make)


DEBUG = False
SECRET_KEY = _key("CASEWORK_SECRET_KEY", "secret-key", lambda: secrets.token_urlsafe(50))
ENCRYPTION_KEYS = _listed(
    _key("CASEWORK_ENCRYPTION_KEYS", "encryption-keys", lambda: base64.urlsafe_b64encode(os.urandom(32)).decode())
)
PRIVATE_HOSTS = [host.lower().strip("[]") for host in _listed(os.environ.get("CASEWORK_PRIVATE_HOSTS", ""))]
RUNNER_CAPACITY = int(os.environ.get("CASEWORK_RUNNER_CAPACITY", "1000"))
API_CALLS_PER_MINUTE = max(1, int(os.environ.get("CASEWORK_API_CALLS_PER_MINUTE", "120000")))

PUBLIC_URL = os.environ.get("CASEWORK_PUBLIC_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and not (_public.scheme in ("http", "https") and _public.hostname and not _public.path):
    raise SystemExit("CASEWORK_PUBLIC_URL must be a scheme and a host, such as https://cases.example.com.")
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *_listed(f"{_public.hostname or ''},{os.environ.get('CASEWORK_HOSTS', '')}"),
]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if PUBLIC_URL else []
# No SECURE_PROXY_SSL_HEADER: uvicorn reads X-Forwarded-Proto and -For, and only from FORWARDED_ALLOW_IPS.
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
SECURE_SSL_HOST = _public.netloc or None
# A program has sent its key by then, and would repeat a redirected POST as a GET.
SECURE_REDIRECT_EXEMPT = [r"^(api/|hooks/|mcp/?$)"]
# Under the year that browsers' preload list asks for, so that nobody can put the operator's domain on it.
SECURE_HSTS_SECONDS = 180 * 86_400 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
SESSION_COOKIE_NAME = "casework_session"
CSRF_COOKIE_NAME = "casework_csrf"

EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS, EMAIL_USE_SSL = mail_server(
    os.environ.get("CASEWORK_EMAIL_URL", "")
)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("CASEWORK_EMAIL_FROM") or f"Casework <casework@{_public.hostname or 'localhost'}>"

_database_url = os.environ.get("DATABASE_URL") or Cluster(places.data_dir()).url
if not _database_url.startswith(("postgresql://", "postgres://")):
    raise SystemExit("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME.")
# Each process has a fixed number of threads, which keep their connections. django-q2's forks cannot share a pool.
_database: dict[str, Any] = dict(dj_database_url.parse(_database_url, conn_max_age=None, conn_health_checks=True))
_database["OPTIONS"] = {
    "prepare_threshold": 5,
    "connect_timeout": 5,
    # Compiling a plan takes longer than any of our queries gains by it.
    "options": "-c jit=off",
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 3,
} | _database.get("OPTIONS", {})
DATABASES = {"default": _database}

INSTALLED_APPS = [
    *operating.APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_q",
    "guardian",
    "core",
    "workspaces",
    "queues",
    "queues.attachments",
    "queues.tallies",
    "agents.connections",
    "agents",
    "casework.notices",
    "casework.notices.webhooks",
    "casework.intake",
    "casework.triggers",
    "casework.oversight",
    "casework.console",
    *ACCOUNT_APPS,
]
MIDDLEWARE = [
    "casework.web.front_door.front_door",
    "casework.console.middleware.UnknownProxy",
    "django.middleware.security.SecurityMiddleware",
    "casework.console.middleware.ContentSecurityPolicy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "casework.console.middleware.ProblemPages",
]
ROOT_URLCONF = "casework.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [places.shipped("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "casework.console.accounts.context.ways_in",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "casework.console.tags",
            ],
        },
    }
]
UNFOLD = operating.UNFOLD
STORAGES = storages()
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
# The editor's form has a dozen fields or more for each of an agent's rules.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 100 * limits.RULES
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.JSON_BODY_BYTES

AUTH_USER_MODEL = "workspaces.User"
ANONYMOUS_USER_NAME = None

TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CHANNEL_LAYERS = {"default": {"BACKEND": "core.live.layer.HintLayer"}}

Q_CLUSTER = {
    "name": "casework",
    "broker_class": "casework.dispatcher.broker.DutyBroker",
    # One worker for each of the broker's desks, so that no task ever waits behind another.
    "workers": 10 if EMAIL_HOST else 9,
    "timeout": 60,
    "retry": 120,
    "recycle": 100_000,
    "save_limit": -1,
    "scheduler": False,
    # No such cache, or the cluster would write its statistics to the database twice a second.
    "cache": "none",
    "log_level": "WARNING",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
