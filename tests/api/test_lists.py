import pytest

CASES = "/queues/tickets/cases"


@pytest.fixture(autouse=True)
def _tickets(acme):
    acme.apply()


def found(acme, **filters):
    return [case["title"] for case in acme.call("GET", CASES, params=filters)["results"]]


def follow(acme, path, **params):
    page = acme.get(path, **params)
    yield page["results"]
    while page["next"]:
        page = acme.get(page["next"])
        yield page["results"]


def test_paging_gives_every_case_once_newest_first_while_cases_change(acme):
    ids = acme.add_many(25)
    acme.settle(acme.claim(limit=5)[2]["id"])
    seen = []
    for page in follow(acme, CASES, limit=10):
        seen += [case["id"] for case in page]
        acme.add()

    assert seen == ids[::-1]


def test_cases_are_found_by_status_key_and_words(acme):
    acme.add(title="Lost CARD", key="K1", data={"customer": {"name": "Müller"}, "order": "PO-4711"})
    acme.add(title="Card arrived", key="K2")
    acme.settle(acme.start())

    assert found(acme, status="pending") == ["Card arrived"]
    assert found(acme, key="K1") == found(acme, search="MÜLLER") == found(acme, search="4711") == ["Lost CARD"]
    assert found(acme, search="po-4711") == ["Lost CARD"]
    assert found(acme, search="card") == ["Card arrived", "Lost CARD"]
    assert found(acme, search="card", status="completed") == ["Lost CARD"]
    assert found(acme, key="K3") == found(acme, search="'); DROP TABLE x; -- & | !") == []


@pytest.mark.parametrize(
    "query",
    [
        {"status": "done"},
        {"limit": "0"},
        {"limit": "many"},
        {"cursor": "x"},
        {"stauts": "failed"},
        {"search": "\0"},
        {"status": ["failed", "pending"]},
    ],
)
def test_a_bad_filter_is_named(acme, query):
    assert list(acme.call("GET", CASES, params=query, status=400)["errors"]) == list(query)


def test_short_lists_are_paged_by_place(acme):
    case = acme.add()
    for name in "abc":
        acme.post(f"/cases/{case}/signals", {"name": name})

    pages = follow(acme, f"/cases/{case}/signals", limit=2)
    assert [[signal["name"] for signal in page] for page in pages] == [["a", "b"], ["c"]]


def test_queues_agents_and_timelines_are_paged_too(acme):
    case = acme.add()
    acme.settle(acme.start())

    assert [[q["slug"] for q in page] for page in follow(acme, "/queues", limit=1)] == [["follow-ups"], ["tickets"]]
    assert [[a["slug"] for a in page] for page in follow(acme, "/agents", limit=1)] == [["expert"], ["helpdesk"]]
    assert [[e["seq"] for e in page] for page in follow(acme, f"/cases/{case}/timeline", limit=2)] == [[1, 2], [3]]
