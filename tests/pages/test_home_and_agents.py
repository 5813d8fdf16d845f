from tests.support.browser import words

RULES = """
queues: {orders: {}}
agents:
  checker:
    kind: rules
    consumes: [orders]
    rules:
      - {when: data.total < LIMIT, set: {items: 1.50}, complete: {note: Small enough.}}
      - fail: {reason: Too large.}
"""


def test_an_empty_workspace_says_what_to_do_next(owner, viewer):
    assert "Apply a process file" in words(owner.get("/w/acme/"))
    assert "Ask a builder" in words(viewer.get("/w/acme/"))


def test_home_shows_the_description_counts_wiring_and_load(desk, owner):
    desk.call("PATCH", "/workspace", {"description": "These are rules agents."})
    desk.add_many(3)
    desk.start()
    page = words(owner.get("/w/acme/"))
    assert "These are rules agents." in page
    assert "Consumed by Helpdesk 2 Pending 1 In progress" in page
    assert "Follow Ups No consumer" in page
    assert "Consumes Tickets Adds to Follow Ups Hands over to Expert 1 of 10 running" in page


def test_an_agent_shows_its_live_rules_and_keeps_its_past_ones(acme, owner):
    acme.apply(RULES.replace("LIMIT", "100"))
    acme.apply(RULES.replace("LIMIT", "200"))
    live = words(owner.get("/w/acme/agents/checker/"))
    past = words(owner.get("/w/acme/agents/checker/?revision=1"))
    for text in ("data.total < 200", "1.50", "Complete Small enough.", "Fail Too large."):
        assert text in live
    assert "data.total < 100" in past
    assert "not live" in past
    assert owner.get("/w/acme/agents/checker/?revision=3").status_code == 404
