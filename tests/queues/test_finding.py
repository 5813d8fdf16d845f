"""Finding cases gives the same answer whichever way it goes about it."""

from casework.console.pages import queue as queue_page
from queues import finding
from tests.support.browser import client_of, words


def titles(tenant, **wanted):
    return [case["title"] for case in tenant.get("/queues/tickets/cases", **wanted)["results"]]


def test_common_and_rare_words_are_found_newest_first_and_only_in_their_queue(acme, monkeypatch):
    monkeypatch.setattr(finding, "COMMON", 2)
    acme.apply()
    acme.add(title="Rare case")
    acme.add("follow-ups", title="Rare case elsewhere")
    acme.add_many(30)

    assert titles(acme, search="case", limit=2) == ["Case 29", "Case 28"]
    assert titles(acme, search="rare case", limit=2) == ["Rare case"]
    assert titles(acme, search="?!") == []


def test_a_value_is_found_past_the_end_of_what_search_sees(acme):
    acme.apply()
    acme.add(title="Long", data={"text": "word " * 3000, "customer": "ACME-7"})

    assert (titles(acme, search="acme"), titles(acme, **{"data.customer": "acme-7"})) == ([], ["Long"])


def test_a_page_that_cannot_read_every_case_says_so_and_goes_on(acme, monkeypatch):
    monkeypatch.setattr(queue_page, "CASES_READ", 20)
    acme.apply()
    acme.add_many(30)
    browser, path = client_of(acme), "/w/acme/queues/tickets/?max.n=0"

    first = browser.get(path)
    further = browser.get(f"{path}&before={first.context['page'].older}")

    assert ("No recent case matches" in words(first), "Look further back" in words(first)) == (True, True)
    assert ("Case 0" in words(further), "Look further back" in words(further)) == (True, False)
    assert titles(acme, **{"max.n": "0"}) == ["Case 0"]
