import pytest

AGENT = "/agents/helpdesk"
EDITED = {"kind": "worker", "consumes": ["tickets"], "concurrency": 3}


@pytest.fixture
def desk(acme):
    acme.apply()
    return acme


def save(tenant, spec=EDITED, agent=AGENT, status=None, **params):
    return tenant.call("PUT", f"{agent}/draft", spec, status=status, params=params or None)


def revisions(tenant):
    return [(each["number"], each["state"]) for each in tenant.get(f"{AGENT}/revisions")["results"]]


def test_a_draft_changes_nothing_until_it_is_published(desk):
    assert save(desk)["faults"] == {}
    assert (desk.get(AGENT)["concurrency"], revisions(desk)) == (10, [(None, "draft"), (1, "live")])
    assert desk.post(f"{AGENT}/publish")["concurrency"] == 3
    assert revisions(desk) == [(2, "live"), (1, "past")]
    desk.post(f"{AGENT}/publish", status=404)


def test_faults_are_saved_and_block_publishing(desk):
    assert save(desk, {"kind": "worker", "consumes": ["nowhere"]})["faults"].keys() == {"consumes[0]"}
    assert desk.post(f"{AGENT}/publish", status=400)["errors"].keys() == {"consumes[0]"}
    desk.call("DELETE", f"{AGENT}/draft")
    assert revisions(desk) == [(1, "live")]


def test_an_agent_that_was_never_published_goes_with_its_draft(desk):
    save(desk, {"kind": "worker"}, "/agents/new")
    assert desk.get("/agents/new")["revision"] is None
    desk.call("DELETE", "/agents/new/draft")
    desk.get("/agents/new", status=404)


def test_a_draft_that_someone_replaced_is_neither_overwritten_nor_published(desk):
    seen = save(desk)["id"]
    save(desk.teammate("manager"), seen=seen)
    assert save(desk, seen=seen, status=409)["code"] == "draft_changed"
    assert desk.post(f"{AGENT}/publish", {"seen": seen}, status=409)["code"] == "draft_changed"


def test_a_second_trigger_is_refused_unless_it_replaces_the_first(desk):
    save(desk, agent="/agents/expert")
    assert desk.post("/agents/expert/publish", status=409)["code"] == "trigger_conflict"
    desk.post("/agents/expert/publish", {"replace_trigger": True})
    assert desk.get("/queues/tickets")["consumer"] == "expert"


def test_rolling_back_makes_a_new_revision(desk):
    first = desk.get(AGENT)
    save(desk)
    desk.post(f"{AGENT}/publish")
    assert desk.post(f"{AGENT}/roll-back", {"number": 1}) == first | {"revision": 3}
    desk.post(f"{AGENT}/roll-back", {"number": 9}, status=404)


def test_a_process_file_overwrites_an_edited_agent_only_when_forced(desk):
    save(desk)
    desk.post(f"{AGENT}/publish")
    assert desk.apply(status=409)["code"] == "edited_since"
    assert desk.get(AGENT)["concurrency"] == 3
    desk.apply(params={"force": "true"})
    assert desk.get(AGENT)["concurrency"] == 10


def test_a_process_file_overwrites_an_edited_document_only_when_forced(acme):
    process = "documents: {terms: {text: From the file.}}"
    acme.apply(process)
    acme.call("PUT", "/documents/terms", {"text": "Edited."}, status=200)
    assert acme.apply(process, status=409)["code"] == "edited_since"
    acme.apply(process, params={"force": "true"})
    assert acme.get("/documents")["results"] == [{"slug": "terms", "title": "Terms", "text": "From the file."}]


def test_only_the_workspaces_builders_edit(desk, outsider):
    save(desk)
    operator = desk.teammate("operator")
    save(operator, status=403)
    operator.call("PUT", "/documents/terms", {"text": "Mine."}, status=403)
    for tenant, status in ((operator, 403), (outsider, 404)):
        tenant.post(f"{AGENT}/publish", status=status)
        tenant.post(f"{AGENT}/roll-back", {"number": 1}, status=status)
        tenant.call("DELETE", f"{AGENT}/draft", status=status)


def test_an_old_draft_does_not_undo_a_later_publish_unless_forced(acme):
    acme.apply()
    acme.call("PUT", "/agents/expert/draft", {"kind": "worker", "concurrency": 9})
    acme.apply("agents: {expert: {kind: worker, concurrency: 1}}")

    assert acme.post("/agents/expert/publish", status=409)["code"] == "edited_since"
    assert acme.post("/agents/expert/publish", {"force": True})["concurrency"] == 9
