"""What flow control adds to replies and pages that are not its own."""

from tests.support.browser import client_of, words

PROCESS = """
queues: {tickets: {max_backlog: 1}}
agents:
  finder:
    kind: rules
    adds_to: [tickets]
    ask_if_more_than: 0
    rate_limit: {runs: 5, per: 1m}
    rules: [postpone: {until: 1d, wake_on: {signals: [paid]}}]
"""


def test_a_full_backlog_says_when_to_try_again_and_a_queue_says_that_it_is_paused(acme):
    acme.apply(PROCESS)
    acme.add()
    acme.post("/queues/tickets/pause")

    assert acme.http.post("/queues/tickets/cases", json={"title": "A"}).headers["Retry-After"] == "30"
    assert acme.get("/queues/tickets")["paused"] is True


def test_an_agent_s_page_shows_its_flow_settings(acme):
    acme.apply(PROCESS)

    said = words(client_of(acme).get("/w/acme/agents/finder/"))

    for part in ("5 runs within any 1m", "adds more than 0 cases", "or sooner at the signal paid"):
        assert part in said
