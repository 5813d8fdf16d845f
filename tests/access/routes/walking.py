"""Makes one call, notes what it said and what it changed, and takes it back."""

import io
import re
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from http.cookies import SimpleCookie
from string import Template
from urllib.parse import urlsplit

import yaml
from django.apps import apps
from django.conf import settings
from django.contrib.messages import get_messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction

from casework.console.live.watching import Watch
from core import jsontext
from core.errors import Problem
from tests.support.browser import client_of, words
from tests.support.forms import form_on

FILES = {"cases.csv": b"title\nNew\n", "openapi.json": b'{"openapi": "3.0.0", "paths": {"/a": {"get": {}}}}'}


@dataclass
class Reply:
    status: int
    # All that reached the caller: headers, body and messages.
    text: str
    # The rows that it added, changed or removed.
    changed: set[str]
    location: str = ""
    error: object = None

    def __str__(self):
        faults = re.findall(r'class="[^"]*error[^>]*>(?:<li>)?([^<]+)', self.text)
        said = words(self.text.split('class="content">')[-1])[:200]
        return f"{self.status} {self.error or self.location or faults or said}"


@contextmanager
def rolled_back():
    """Not `atomic`, within which an action would take no transaction of its own, and so keep a refused change."""
    transaction.set_autocommit(False)
    try:
        yield
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)


def _select(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return {value for (value,) in cursor.fetchall()}


def _every_row():
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)} - {"django_session"}
    return _select(" UNION ALL ".join(f"SELECT '{table} ' || each::text FROM {table} each" for table in sorted(tables)))


def _readable(response):
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as workbook:
            content = b"".join(map(workbook.read, workbook.namelist()))
    said = [content.decode(errors="replace"), *get_messages(response.wsgi_request), response.headers]
    return " ".join(map(str, said))


@cache
def _parsed(body):
    return yaml.safe_load(body)


class _InEveryRegion(list):
    def get(self, region, default=None):
        return self


class Walker:
    """One caller, with a session for pages and a key for the API. Either may be missing."""

    def __init__(self, pages, user=None, key=None):
        self.pages, self.client = pages, client_of(raise_request_exception=False)
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        if user:
            self.client.force_login(user)
        self.cookies = {name: cookie.value for name, cookie in self.client.cookies.items()}
        self.rows = _every_row()

    def send(self, line, things, *, drawn_from=None, compare=True):
        """A form starts as the page of `drawn_from` shows it to an owner. Without `compare`, changes are not noted."""
        body = dict(_parsed(Template(line.body).substitute(things)))
        if "file" in body:
            body["file"] = SimpleUploadedFile(body["file"], FILES[body["file"]])
        if line.is_form:
            body = self._form(line.url(drawn_from or things), line.verb) | body
        url, headers = line.url(things), self.headers if line.is_api else {}
        self.client.cookies = SimpleCookie(self.cookies)
        with rolled_back():
            if (
                line.is_form
                or "file" in body
                or (line.verb == "POST" and not line.is_api and not url.startswith("/hooks/"))
            ):
                response = self.client.post(url, body, headers=headers)
            else:
                content = jsontext.encode(body) if body or line.verb == "POST" else b""
                response = self.client.generic(line.verb, url, content, "application/json", headers=headers)
            text = _readable(response)
            has_written = compare and _select("SELECT pg_current_xact_id_if_assigned()") != {None}
            changed = _every_row() ^ self.rows if has_written else set()
        error = response.exc_info and response.exc_info[1]
        return Reply(response.status_code, text, changed, response.get("Location", ""), error)

    def _form(self, url, action):
        try:
            return form_on(self.pages(url), action)
        except StopIteration:
            return {"action": action}

    def watch(self, url, held):
        """What the page's socket would push first, to a browser that claims to show the rows `held`."""
        address, session = urlsplit(url), self.cookies.get(settings.SESSION_COOKIE_NAME, "")
        cookie = f"{settings.SESSION_COOKIE_NAME}={session}"
        headers = {"host": "localhost", "origin": "http://localhost", "cookie": cookie}
        scope = {"path": address.path, "query_string": address.query.encode()}
        scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
        try:
            return Reply(200, jsontext.dumps(Watch(scope).refresh(_InEveryRegion(held))[1]), set())
        except Problem as refusal:
            return Reply(refusal.status, refusal.detail, set())
