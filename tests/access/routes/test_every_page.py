"""What holds for every page in the table, whoever may open it."""

from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.access.routes.table import PAGES
from tests.access.routes.walking import rolled_back
from tests.support.browser import client_of

PARAMETERS = ("status", "search", "key", "before", "until", "revision", "start", "at", "after", "agent", "case", "page")


@pytest.fixture
def urls(world):
    return [line.url(world.open) for line in PAGES if line.verb == "GET"]


@pytest.fixture
def owner(world):
    return client_of(world.founder)


@pytest.mark.parametrize("value", ["\0", "-1", "9" * 30, "é" * 2000], ids=["null", "negative", "huge", "long"])
def test_a_bad_parameter_breaks_no_page(owner, urls, value):
    def status(url, *names):
        query = urlencode(dict.fromkeys(names, value))
        with rolled_back():
            return owner.get(f"{url}{'&' if '?' in url else '?'}{query}").status_code

    # A page that takes them all together needs no more asking. One that refuses may have stopped at the first.
    for url in urls:
        if status(url, *PARAMETERS) != 200:
            assert max(status(url, name) for name in PARAMETERS) < 500, url


def test_pages_take_no_more_queries_when_there_is_more_to_show(world, owner, urls):
    desk, run = world.founder, world.open["run"]

    def queries(url):
        with CaptureQueriesContext(connection) as captured:
            assert owner.get(url).status_code == 200, url
        return len(captured)

    def work(numbers):
        for n in numbers:
            desk.post(f"/runs/{run}/cases", {"queue": world.open["parts"], "cases": [{"title": "Child"}]})
            desk.post(f"/runs/{run}/update", {"data": {"n": n}})
            desk.apply(f"{{queues: {{q{n}: }}, agents: {{a{n}: {{kind: worker, consumes: [q{n}]}}}}}}")

    work([0])
    before = {url: min(queries(url), queries(url)) for url in urls}
    work(range(1, 9))
    desk.add_many(70, world.open["queue"])
    # A first visit may fill a cache, such as that of agents' set-ups.
    assert not [url for url in urls if all(queries(url) > before[url] for _ in range(2))]


def test_a_viewer_is_offered_no_form_that_they_may_not_send(world):
    viewer = client_of(world.members["viewer"])
    barred = [line for line in PAGES if line.is_form and line.role != "viewer"]
    pages = {url: viewer.get(url).text for url in {line.url(world.open) for line in barred}}

    assert not [line.place for line in barred if f'name="action" value="{line.verb}"' in pages[line.url(world.open)]]
