import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.browser import words
from tests.support.tenants import Tenant

CASES = "/admin/queues/case/"


def listed(admin, query=""):
    """The ids of all cases on the list, following its links to older ones."""
    page = admin.get(CASES + query).text
    older = re.search(r'href="([^"]+)">Older', page)
    return re.findall(rf"{CASES}([\w-]+)/change/", page) + (listed(admin, unescape(older[1])) if older else [])


def test_cases_are_listed_newest_first_and_filtered(desk, outsider, admin):
    outsider.apply()
    tickets, theirs, others = desk.add_many(60), outsider.add_many(3), desk.add_many(55, "follow-ups")
    desk.settle(desk.start(), "fail", reason="No")

    assert listed(admin) == [*tickets, *theirs, *others][::-1]
    assert listed(admin, "?workspace=acme") == [*tickets, *others][::-1]
    assert listed(admin, "?q=&workspace=acme&queue=tickets&status=pending") == tickets[:0:-1]
    assert listed(admin, "?status=failed") == tickets[:1]
    assert listed(admin, f"?q=+{theirs[1]}+") == [theirs[1]]
    assert listed(admin, f"?q={theirs[1]}&workspace=acme") == []


@pytest.mark.parametrize("query", ["q=no-id", "workspace=gone", "workspace=%00", "queue=%00", "status=lost"])
def test_what_names_nothing_finds_nothing(desk, admin, query):
    desk.add()
    assert "Nothing matches" in words(admin.get(f"{CASES}?{query}"))


def test_a_bad_cursor_is_refused(admin):
    assert admin.get(f"{CASES}?before=soon").status_code == 400


@pytest.mark.parametrize("path", [CASES, f"{CASES}?workspace=acme", "/admin/workspaces/auditentry/"])
def test_long_lists_are_never_counted(desk, admin, path):
    desk.add_many(60)
    with CaptureQueriesContext(connection) as queries:
        admin.get(path)
    assert not [query for query in queries if re.search("COUNT|OFFSET", query["sql"])]


@pytest.mark.parametrize(
    "path",
    [
        "workspaces/workspace",
        "workspaces/membership",
        "workspaces/auditentry",
        "queues/queue",
        "queues/case",
        "agents/agent",
    ],
)
def test_more_rows_take_no_more_queries(desk, admin, path):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert admin.get(f"/admin/{path}/").status_code == 200
        return len(made)

    desk.add()
    few = queries()
    other = Tenant.create("other")
    other.apply()
    other.add()
    assert queries() == few


def test_queues_show_their_counts(desk, admin):
    desk.add_many(3)
    desk.start()
    assert "Tickets acme 2 1 0 0 0 0 0" in words(admin.get("/admin/queues/queue/?workspace=acme&q=tick"))
