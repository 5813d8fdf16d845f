from datetime import timedelta

import pytest

from core import clock
from tests.support.browser import words
from tests.support.database import let_pass
from tests.support.forms import send

QUEUE = "/w/acme/queues/tickets/"


def titles(tenant, **wanted):
    return [case["title"] for case in tenant.get("/queues/tickets/cases", **wanted)["results"]]


@pytest.fixture
def shop(desk):
    desk.end_one("fail", "lost", reason="No account 17", case={"data": {"city": "Köln", "amount": 250}})
    desk.end_one("fail", "locked", reason="Key refused", cause="credential", case={"labels": ["eu"]})
    desk.end_one("handover", "hard", to="expert", case={"data": {"amount": "n/a", "zip": "01067", "day": "2027-03-01"}})
    fine = b'{"title": "fine", "priority": "high", "data": {"amount": 10.50, "huge": 1e999999, "vip": true, "a.b": 1}}'
    desk.post("/queues/tickets/cases", content=fine)
    return desk


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"label": "eu"}, ["locked"]),
        ({"priority": "high"}, ["fine"]),
        ({"agent": "expert"}, ["hard"]),
        ({"agent": "nobody"}, []),
        ({"cause": "credential"}, ["locked"]),
        ({"cause": "none"}, ["lost"]),
        ({"cause": "none", "status": "pending"}, []),
        ({"reason": "No account 4711"}, ["lost"]),
        ({"data.city": "köln"}, ["lost"]),
        ({"data.amount": "10.5"}, ["fine"]),
        ({"data.zip": "01067"}, ["hard"]),
        ({"data.vip": "true"}, ["fine"]),
        ({"data.a.b": "1"}, ["fine"]),
        ({"data.city": "%"}, []),
        ({"data.huge": "1"}, []),
        ({"min.amount": "200"}, ["lost"]),
        ({"min.amount": "9", "max.amount": "99"}, ["fine"]),
        ({"max.day": "2027-06-30"}, ["hard"]),
        ({"search": "köln", "min.amount": "1", "status": "failed"}, ["lost"]),
    ],
)
def test_each_filter_finds_its_cases_in_the_api_the_page_and_an_export(shop, owner, wanted, found):
    assert titles(shop, **wanted) == found
    assert owner.get(QUEUE, wanted).text.count("data-row-link") == len(found)
    assert len(shop.http.get("/queues/tickets/export", params=wanted | {"format": "jsonl"}).text.splitlines()) == len(
        found
    )


def test_a_date_is_a_whole_day_in_the_workspaces_zone(desk):
    desk.call("PATCH", "/workspace", {"time_zone": "Pacific/Kiritimati"})
    desk.add(title="today")
    today = (clock.now() + timedelta(hours=14)).date()

    assert titles(desk, created_from=today, created_to=today) == ["today"]
    assert titles(desk, created_to=today - timedelta(days=1)) == titles(desk, closed_from=today) == []
    assert "created_from" in desk.get("/queues/tickets/cases", 400, created_from="2027-02-30")["errors"]


def test_late_work_is_flagged_and_never_dropped(desk, owner):
    desk.call("PUT", "/queues/tickets", {"due_in": "4h"})
    desk.add(title="usual")
    desk.add(title="own", due_at="2w")
    assert titles(desk, due="at_risk") == []

    let_pass("190m")
    assert (titles(desk, due="at_risk"), titles(desk, due="overdue")) == (["usual"], [])
    assert "usualAt risk" in words(owner.get(QUEUE))

    let_pass("1h")
    assert (titles(desk, due="at_risk"), titles(desk, due="overdue")) == ([], ["usual"])
    assert desk.settle(desk.start())["title"] == "usual"
    assert titles(desk, due="overdue") == []


def test_the_filter_form_leads_to_a_tidy_address(shop, owner):
    reply = owner.get(QUEUE, {"label": "", "field": "amount", "test": "min", "value": "200", "columns": "city"})

    assert reply.url == f"{QUEUE}?columns=city&min.amount=200"
    assert "lost Köln" in words(owner.get(reply.url))


def test_a_saved_view_is_shared_and_only_its_author_or_a_manager_changes_it(shop, owner):
    clerk = shop.teammate("operator")

    send(owner, f"{QUEUE}?label=eu&columns=city", "save_view", {"name": "Europe"})

    [view] = clerk.get("/queues/tickets/views")["results"]
    assert (view["name"], view["filter"], view["columns"]) == ("Europe", {"label": "eu"}, ["city"])
    assert "?label=eu&amp;columns=city" in owner.get(QUEUE).text
    assert clerk.post("/queues/tickets/views", {"name": "Europe"}, status=409)["code"] == "name_taken"
    clerk.call("DELETE", f"/views/{view['id']}", status=403)
    owner.post(QUEUE, {"action": "delete_view", "name": "Europe"})
    assert clerk.get("/queues/tickets/views")["results"] == []


def test_a_queue_is_made_changed_and_paused_in_the_browser(acme, owner):
    send(owner, "/w/acme/new-queue/", "save", {"slug": "claims", "due_in": "2wd", "max_backlog": "10"})
    assert send(owner, "/w/acme/new-queue/", "save", {"slug": "claims"}).status_code == 400
    send(owner, "/w/acme/queues/claims/settings/", "save", {"name": "Open claims", "max_backlog": ""})
    send(owner, "/w/acme/queues/claims/", "pause")

    queue = acme.get("/queues/claims")
    assert (queue["name"], queue["due_in"], queue["max_backlog"], queue["paused"]) == ("Open claims", "2wd", None, True)
    assert "This queue is paused" not in words(send(owner, "/w/acme/queues/claims/", "resume"))
