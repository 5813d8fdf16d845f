"""A member's browser: Django's test client, a bare socket, or Chromium."""

import json
import shutil
from contextlib import contextmanager
from html import unescape

from django.conf import settings
from django.test import Client
from django.utils.html import strip_tags
from playwright.sync_api import expect, sync_playwright
from websockets.sync.client import connect

PATIENCE_SECONDS = 60
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


def client_of(tenant=None, **options):
    client = Client(headers={"host": "localhost"}, **options)
    if tenant:
        client.force_login(tenant.user)
    return client


def words(html):
    """What a response or a piece of HTML says."""
    return " ".join(unescape(strip_tags(getattr(html, "text", html))).split())


def session_of(client):
    return client.cookies[settings.SESSION_COOKIE_NAME].value


class PageSocket:
    def __init__(self, server, path, client=None, origin=...):
        self.connection = connect(
            server.url.replace("http", "ws") + path,
            origin=server.url if origin is ... else origin,
            additional_headers={"Cookie": f"{settings.SESSION_COOKIE_NAME}={session_of(client)}"} if client else None,
            max_size=None,
            proxy=None,
        )

    def __enter__(self):
        self.connection = self.connection.__enter__()
        return self

    def __exit__(self, *error):
        self.connection.close()

    def receive(self):
        return json.loads(self.connection.recv(PATIENCE_SECONDS))

    def update_of(self, region):
        while region not in (regions := self.receive()["regions"]):
            pass
        return regions[region]


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        installed = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
        yield playwright.chromium.launch(executable_path=installed, args=["--disable-gpu", "--disable-quic"])


class Window:
    """One Chromium page. It gathers script errors, policy violations and alerts, of which there must be none."""

    def __init__(self, browser, **options):
        self.page = browser.new_context(**{"locale": "en-GB"} | options).new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.faults = []
        self.page.on("pageerror", self.faults.append)
        self.page.on("dialog", lambda dialog: self.faults.append(dialog.message) or dialog.dismiss())
        self.page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))

    def sign_in(self, tenant, server):
        cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session_of(client_of(tenant)), "url": server.url}
        self.page.context.add_cookies([cookie])


def expect_live(page, state="Live"):
    expect(page.locator("[data-live]")).to_have_text(state)
