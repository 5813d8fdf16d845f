"""What every response has in common. tests/access/routes walks every page as every kind of caller."""

import pytest
from django.db import OperationalError

from casework.console.pages.home import HomePage
from tests.support.browser import client_of, words


@pytest.mark.parametrize("path", ["/sign-in/", "/w/acme/", "/nowhere/"])
def test_every_response_forbids_inline_script_and_style(owner, path):
    policy = owner.get(path)["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("error", "status", "heading"), [(OperationalError, 503, "Back shortly"), (KeyError, 500, "Something broke")]
)
def test_a_failure_gets_a_page_that_needs_no_database(acme, monkeypatch, error, status, heading):
    def fail(page):
        raise error("a secret")

    monkeypatch.setattr(HomePage, "load", fail)
    reply = client_of(acme, raise_request_exception=False).get("/w/acme/")
    assert reply.status_code == status
    assert heading in words(reply)
    assert "a secret" not in reply.text
