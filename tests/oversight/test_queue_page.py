from casework.oversight.bulk_work import bulk_pass
from tests.support.browser import words
from tests.support.forms import send


def test_actions_under_way_show_on_their_queues_page(desk, owner):
    desk.add_many(2)
    order = {"action": "cancel", "filter": {}}
    desk.post("/queues/tickets/bulk", order | {"draft": True})
    desk.post("/queues/tickets/bulk", order)
    assert "Under way: Cancel, 0 of 2" in words(owner.get("/w/acme/queues/tickets/"))

    bulk_pass()

    assert "Under way" not in words(owner.get("/w/acme/queues/tickets/"))


def test_the_add_form_says_when_a_deleted_case_used_its_key(desk, owner, bulk):
    desk.end_one(case={"key": "K"})
    bulk("delete")

    refused = send(owner, "/w/acme/queues/tickets/", "add", {"title": "Again", "key": "K"})

    assert (refused.status_code, "since been deleted" in words(refused)) == (409, True)
