import re

import pytest

from tests.support.browser import words

QUEUE = "/w/acme/queues/tickets/"


def listed(reply):
    return re.findall(r'<li data-key="([^"]+)"', reply.text)


def add(client, **fields):
    return client.post(QUEUE, {"action": "add", "title": "Typed", "priority": "normal"} | fields)


def test_paging_reaches_every_case_once(desk, owner):
    cases = desk.add_many(120)
    seen, query = [], "?status=pending"
    while query:
        reply = owner.get(QUEUE + query.replace("&amp;", "&"))
        seen += listed(reply)
        query = "".join(re.findall(r'href="([^"]+)">Older', reply.text))
    assert seen == sorted(cases, reverse=True)


def test_tabs_and_search_narrow_the_list(desk, owner):
    started, waiting = desk.add(title="Broken kettle"), desk.add(data={"item": "toaster"})
    desk.start()
    assert listed(owner.get(QUEUE, {"status": "in_progress", "search": ""}, follow=True)) == [started]
    assert listed(owner.get(QUEUE, {"search": "toaster"})) == [waiting]
    assert "All 2 Pending 1 In progress 1" in words(owner.get(QUEUE))


def test_a_queue_without_a_consumer_says_so(desk, owner):
    assert "No agent consumes this queue" in words(owner.get("/w/acme/queues/follow-ups/"))
    assert "No agent consumes this queue" not in words(owner.get(QUEUE))


def test_typed_values_stay_text_in_their_order(desk, owner):
    reply = add(owner, priority="high", name=["zip", "", "amount"], value=["007", "", " 1E5"])
    case = desk.case(reply.url.split("/")[-2])
    assert list(case["data"].items()) == [("zip", "007"), ("amount", " 1E5")]
    assert (case["priority"], case["key"]) == ("high", None)


def test_a_used_key_leads_to_the_first_case(desk, owner):
    first = desk.add(key="K1")
    reply = add(owner, key="K1", name="n", value="2")
    assert reply.url == f"/w/acme/cases/{first}/"
    assert "Your data differs" in words(owner.get(reply.url))


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"title": " "}, "cannot be blank"),
        ({"key": "k" * 256}, "at most 255"),
        ({"name": ["a", "a"], "value": ["1", "kept"]}, "Two fields are named"),
        ({"name": [""], "value": ["kept"]}, "needs a name"),
        ({"name": ["a", "b"], "value": ["\0", "kept"]}, "NUL"),
    ],
)
def test_a_refused_case_keeps_what_was_typed(desk, owner, fields, fault):
    reply = add(owner, **{"name": "a", "value": "kept"} | fields)
    assert (reply.status_code, desk.counts()) == (400, {})
    assert fault in words(reply)
    assert 'value="kept"' in reply.text
