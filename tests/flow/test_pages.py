import pytest

from agents.engine.sweeping import wake_due_cases
from agents.models import Agent
from tests.support.browser import client_of, words
from tests.support.forms import send
from tests.support.producers import invoices, start

PROCESS = """
queues: {tickets: {one_at_a_time_by: customer}, checks: {}}
agents:
  finder: {kind: worker, adds_to: [tickets], ask_if_more_than: 2, max_cases_per_run: 3}
  helpdesk: {kind: worker, consumes: [tickets], rate_limit: {runs: 2, per: 1h}}
  clerks: {kind: people, consumes: [checks], adds_to: [tickets]}
  sorter:
    kind: rules
    adds_to: [tickets]
    working_hours_only: true
    rate_limit: {runs: 5, per: 1m}
    ask_if_more_than: 0
    max_cases_per_run: 9
    asks: {roles: [admin]}
    rules:
      - {when: has(signal.odd), fail: {reason: Odd, cause: manual_review}}
      - postpone: {until: 3wd, wake_on: {signals: [paid, odd], children: true}}
"""
WORK = "/w/acme/agents/clerks/work/"


@pytest.fixture
def owner(acme):
    acme.apply(PROCESS)
    return client_of(acme)


def page_of(client, case):
    return words(client.get(f"/w/acme/cases/{case}/", follow=True))


def test_a_waiting_case_says_why_it_waits(acme, owner):
    cases = [acme.add(title=f"Order {n}", data={"customer": customer}) for n, customer in enumerate("AABC")]
    acme.claim(limit=5)

    assert "Waiting its turn behind Order 0" in page_of(owner, cases[1])
    assert "its rate limit" in page_of(owner, cases[3])
    acme.post("/queues/tickets/pause", {"reason": "Stocktaking"})
    assert "This queue is paused, so the case waits until someone resumes it. Stocktaking" in page_of(owner, cases[3])


def test_a_person_sends_the_signal_that_a_case_waits_for(acme, owner, outsider):
    case = acme.add()
    acme.settle(acme.start(), "postpone", until="1d", wake_on={"signals": ["paid"]})
    path = f"/w/acme/cases/{case}/signal/"
    assert "or sooner at the signal paid" in page_of(owner, case)
    assert [client_of(each).get(path).status_code for each in (acme.teammate("viewer"), outsider)] == [403, 404]
    assert "Name a signal with" in words(send(owner, path, "signal", {"name": "was paid"}))

    said = words(send(owner, path, "signal", {"message": "By cheque"}))

    for part in ("brought the case back", "sent the signal paid", "By cheque", "as the signal paid had come"):
        assert part in said


def test_the_approver_sees_the_cases_that_wait_and_releases_them(acme, owner):
    given = start(acme)
    acme.settle(acme.start("finder"), add=invoices(5))
    path = f"/w/acme/requests/{acme.open_request(given)['id']}/"
    assert "Release 3 new cases" in words(owner.get("/w/acme/inbox/"))
    assert "Invoice 2" in words(owner.get(path))
    assert "left 2 cases over" in words(owner.get(f"/w/acme/producer-runs/{given}/"))
    child = acme.get(f"/cases/{given}/children")["results"][0]["id"]
    assert "Held until the run that added it, on Tick," in page_of(owner, child)

    send(owner, path, "approve")

    assert "released the case" in page_of(owner, child)


def test_a_failed_producer_run_is_in_the_inbox_until_it_is_run_again_or_dismissed(acme, owner):
    given = start(acme, title="Strange mail", data={"from": "a@b.example"})
    path = f"/w/acme/producer-runs/{given}/"
    acme.settle(acme.start("finder"), "fail", reason="Not an order", cause="manual_review")
    assert "Strange mailNot an order To review" in words(owner.get("/w/acme/inbox/"))
    assert "Strange mail" in words(owner.get("/w/acme/producer-runs/?agent=finder&status=failed"))
    assert "a@b.example" in words(owner.get(path))
    assert client_of(acme.teammate("viewer")).post(path, {"action": "dismiss"}).status_code == 403

    send(owner, path, "retry")
    assert "Strange mail" not in words(owner.get("/w/acme/inbox/"))
    acme.settle(acme.start("finder"), "fail", reason="Still not")

    assert "Strange mail" not in words(send(owner, path, "dismiss"))
    assert "dismissed the failed run" in words(owner.get(path))
    Agent.objects.update(restricted=True)
    assert client_of(acme.teammate("operator")).get(path).status_code == 404


def test_a_person_adds_cases_waits_for_them_and_sees_how_they_ended(acme, owner):
    case = acme.add("checks")
    taken = owner.post(WORK, {"action": "take"}).url
    adding = owner.post(taken, {"action": "work", "then": "add:tickets", "new_name": "seen", "new_value": "yes"}).url
    assert "Added to Tickets" in words(send(owner, adding, "add", {"title": "Call back"}))
    ending = {"action": "work", "ending": "postpone", "until": "2wd", "children": "on"}
    assert "Name a signal with" in words(owner.post(taken, ending | {"wake_on": "paid, ???"}))
    owner.post(taken, ending | {"wake_on": "paid, returned"})
    assert acme.case(case)["wake_on"] == {"signals": ["paid", "returned"], "children": True}
    assert "1 of 1 is still open" in page_of(owner, case)
    acme.post(f"/cases/{case}/signals", {"name": "hurry", "data": {"why": "Angry customer"}})
    acme.settle(acme.start(), "fail", reason="Wrong number")
    wake_due_cases()

    said = words(owner.post(WORK, {"action": "take"}, follow=True))

    for part in ("back because the cases added from it have closed", "Call backFailed Wrong number", "Angry customer"):
        assert part in said
    assert acme.case(case)["data"] == {"seen": "yes"}


def test_a_person_can_be_a_producer_and_flag_the_input(acme, owner):
    given = start(acme, "clerks")
    taken = owner.post(WORK, {"action": "take"}).url
    assert "This producer run is yours" in words(owner.get(taken))

    owner.post(taken, {"action": "work", "ending": "fail", "reason": "Illegible", "review": "on"})

    assert acme.get(f"/inputs/{given}")["cause"] == "manual_review"


def test_the_editor_keeps_and_changes_the_flow_settings(acme, owner):
    before = Agent.objects.get(slug="sorter").live_revision.spec

    send(owner, "/w/acme/agents/sorter/edit/", "save", {"agent.rate_limit.runs": "7"})

    draft = Agent.objects.get(slug="sorter").revisions.get(published_at=None).spec
    assert draft == before | {"rate_limit": {"runs": 7, "per": "1m"}}
