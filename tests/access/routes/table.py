"""The hand-written tables of who may do what, and the routes that they have to cover."""

import re
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from django.urls import get_resolver, resolve
from django.views.generic import RedirectView
from django.views.generic.edit import ProcessFormView

from casework.console.page import Page

ROLES = ["viewer", "operator", "builder", "manager", "admin", "owner"]
# Each of these scopes also reads.
READING = {"read", "operate", "answer", "build", "connect", "admin"}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
FLAGS = ("creates", "skips", "hidden")
PREFIXES = {"api.txt": "/api/v1/", "pages.txt": "/w/acme/", "site.txt": "/"}


@dataclass(frozen=True)
class Line:
    place: str
    # A method, or else the action of a form.
    verb: str
    address: str
    body: str
    role: str
    scopes: frozenset[str]
    statuses: frozenset[int]
    flags: frozenset[str]

    @classmethod
    def read(cls, table, number, text):
        columns, brace, body = text.partition("{")
        verb, address, role, *rest = columns.split()
        words = {word for column in rest for word in column.split(",")}
        statuses, flags = set(filter(str.isdigit, words)), words.intersection(FLAGS)
        scopes = words - statuses - flags | {"all"} | (READING if "read" in words else set())
        address = PREFIXES[table] + address.removeprefix(".")
        sets = map(frozenset, (scopes, map(int, statuses), flags))
        return cls(f"{table}:{number}", verb, address, brace + body or "{}", role, *sets)

    @property
    def is_api(self):
        return self.place.startswith("api")

    @property
    def is_form(self):
        return self.verb not in METHODS

    @property
    def names(self):
        return Template(self.address + self.body).get_identifiers()

    @property
    def names_in_path(self):
        return Template(self.address.partition("?")[0]).get_identifiers()

    def url(self, things):
        return Template(self.address).substitute(things)

    def route(self, things):
        return resolve(urlsplit(self.url(things)).path)


def _read(table):
    lines = enumerate(Path(__file__).with_name(table).read_text().splitlines(), 1)
    return [Line.read(table, number, text) for number, text in lines if text and not text.startswith("#")]


API, PAGES, SITE = map(_read, PREFIXES)


def _patterns(patterns, prefix=""):
    for pattern in patterns:
        # As Django joins them in a match's `route`.
        route = prefix + str(pattern.pattern).removeprefix("^") if prefix else str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from _patterns(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


def _verbs(route, view):
    view_class = getattr(view, "view_class", None)
    if view_class is None or view_class is RedirectView:
        # A function does not say what it takes. tests/operating shows that the admin's lists take no POST.
        return ["GET"] if route.startswith("admin/") else ["GET", "POST"]
    methods = [each for each in METHODS if each.lower() in view_class.http_method_names]
    methods = [each for each in methods if hasattr(view_class, each.lower())]
    if getattr(view_class, "put", None) is ProcessFormView.put:
        methods.remove("PUT")
    if issubclass(view_class, Page):
        return [each for each in methods if each != "POST"] + list(view_class.form_classes)
    return methods or ["GET"]


def lines_to_add(things, urlconf=None):
    """For each route, method and form that no table has, the start of its line."""
    known = {(line.route(things).route, line.verb) for line in API + PAGES + SITE}
    missing = []
    for route, view in _patterns(get_resolver(urlconf).url_patterns):
        address = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"$\1", route.replace("<slug:workspace>", "acme"))
        table = next(table for table, prefix in PREFIXES.items() if address.startswith(prefix))
        columns = {"api.txt": "LEAST_ROLE SCOPE", "pages.txt": "LEAST_ROLE", "site.txt": "WHO STATUS"}[table]
        missing += [
            f"{table}:  {verb}  {address.removeprefix(PREFIXES[table])}  {columns}  {{BODY}}"
            for verb in _verbs(route, view)
            if (route, verb) not in known
        ]
    return missing
