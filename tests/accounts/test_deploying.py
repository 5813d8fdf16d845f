"""Real web processes behind a proxy, which the tests play by sending its headers."""

import runpy
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from casework.console.accounts import settings as account_settings
from tests.support.accounts import PASSWORD, try_password
from tests.support.processes import Processes, Server

HTTPS = {"CASEWORK_PUBLIC_URL": "https://cases.example.com"}
PROXIED = {"Host": "cases.example.com", "X-Forwarded-Proto": "https"}


@pytest.fixture(scope="module")
def web(cluster, tmp_path_factory):
    with Processes(cluster, tmp_path_factory.mktemp("web")) as processes:
        yield Server(processes, "web", **HTTPS)


def get(server, path, headers=None):
    return httpx2.get(server.url + path, headers=headers, trust_env=False)


def sign_in(server, email, client):
    token = "a" * 32
    headers = PROXIED | {"Origin": HTTPS["CASEWORK_PUBLIC_URL"], "Cookie": f"casework_csrf={token}"}
    form = {"login": email, "password": PASSWORD, "csrfmiddlewaretoken": token}
    return httpx2.post(
        f"{server.url}/sign-in/", data=form, headers=headers | {"X-Forwarded-For": client}, trust_env=False
    )


def test_djangos_deployment_check_is_clean(processes):
    environment = processes.environment | HTTPS
    command = [sys.executable, Path(__file__).parents[2] / "manage.py", "check", "--deploy", "--fail-level", "DEBUG"]
    checked = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert "no issues (0 silenced)" in checked.stdout


def test_pages_are_served_only_over_tls(web):
    assert get(web, "/sign-in/").headers["Location"] == "https://cases.example.com/sign-in/"
    page = get(web, "/sign-in/", PROXIED)
    assert page.headers["Strict-Transport-Security"].startswith("max-age=15552000")
    assert "Secure" in page.headers["Set-Cookie"]
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_probes_and_programs_are_not_redirected(web, acme):
    assert get(web, "/healthz").json() == {"status": "ok"}
    assert acme.at(web.url).get("/workspace")["slug"] == "acme"


def test_a_proxy_that_is_not_trusted_is_named_instead_of_looping(processes):
    server = Server(processes, "web", FORWARDED_ALLOW_IPS="192.0.2.1", **HTTPS)
    assert "FORWARDED_ALLOW_IPS" in get(server, "/sign-in/", PROXIED).text


def test_attempts_are_counted_across_processes_by_the_address_that_the_proxy_saw(web, acme):
    # The server knows only the real hasher.
    acme.user.password = PBKDF2PasswordHasher().encode(PASSWORD, "a" * 22, iterations=1)
    acme.user.save()
    for attempt in range(30):
        try_password(f"{attempt}@acme.example", REMOTE_ADDR="192.0.2.7")
    assert "Too many failed" in sign_in(web, acme.user.email, client="192.0.2.8, 192.0.2.7").text
    reply = sign_in(web, acme.user.email, client="192.0.2.8")
    assert reply.status_code == 302
    assert all("Secure" in cookie for cookie in reply.headers.get_list("Set-Cookie"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CASEWORK_SIGN_UP", "yes"),
        ("CASEWORK_WORKSPACES_PER_PERSON", "-1"),
        ("CASEWORK_OIDC_ISSUER", "http://login.example.com"),
        ("CASEWORK_OIDC_ISSUER", "https://login.example.com"),
    ],
)
def test_a_bad_setting_is_named_at_the_start(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit, match=name):
        runpy.run_path(account_settings.__file__)
