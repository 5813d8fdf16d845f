import pytest

from agents.engine.sweeping import wake_due_cases
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.producers import dispatch, invoices, start
from tests.support.waiting import at_once
from workspaces.models import Workspace

PROCESS = """
queues: {tickets: {max_backlog: 3}, mail: {max_postpones: 1}}
agents:
  finder: {kind: worker, adds_to: [tickets]}
  helpdesk: {kind: worker, consumes: [tickets], concurrency: 100}
  reader:
    kind: rules
    consumes: [mail]
    adds_to: [tickets]
    rules:
      - add: [{queue: tickets, for_each: "{{ data.keys }}", title: Order, key: "{{ row }}"}]
        set: {read: true}
        complete: {}
"""
ADD = "/queues/tickets/cases"


@pytest.fixture(autouse=True)
def _process(acme):
    acme.apply(PROCESS)


def test_adds_beyond_the_backlog_get_429_but_repeats_do_not(acme):
    acme.post(ADD, {"cases": invoices(2)})

    refusal = acme.post(ADD, {"cases": invoices(4)}, status=429)

    assert (refusal["code"], refusal["room"], acme.counts()) == ("backlog_full", 1, {"pending": 2})
    acme.post(ADD, {"cases": invoices(3)}, status=201)
    acme.post(ADD, {"cases": invoices(3)}, status=200)
    acme.start()
    acme.post(ADD, {"cases": invoices(4)}, status=201)


def test_the_backlog_is_exact_under_simultaneous_adds_and_can_be_lifted(acme):
    replies = at_once(*[lambda: acme.http.post(ADD, json={"title": "A"})] * 10)

    assert sorted(reply.status_code for reply in replies) == [201] * 3 + [429] * 7
    acme.apply("queues: {tickets: {max_backlog: null}}")
    acme.add_many(5)


def test_a_producer_is_told_to_stop_and_keeps_its_run(acme):
    acme.add_many(3)
    start(acme)
    run = acme.start("finder")

    assert "Stop adding" in acme.post(f"/runs/{run}/cases", {"title": "A"}, status=429)["detail"]
    acme.settle(run, add=invoices(1), status=429)

    assert acme.settle(run, "postpone", until="1h")["status"] == "postponed"


def work_off_and_wait(tenant):
    for run in tenant.claim(limit=100):
        tenant.settle(run["id"])
    let_pass("1h")
    wake_due_cases()
    dispatch()


def test_rules_wait_for_room_without_spending_postpones(acme):
    mails = [acme.add("mail", data={"keys": [None, None]}) for _ in range(3)]
    dispatch()
    assert acme.counts("mail") == {"completed": 1, "postponed": 2}
    assert "read" not in acme.case(mails[2])["data"]

    work_off_and_wait(acme)
    work_off_and_wait(acme)

    assert (acme.counts("mail"), acme.counts()) == ({"completed": 3}, {"completed": 4, "pending": 2})
    assert_counts_match_rows()


def test_more_than_could_ever_fit_goes_in_by_parts_if_it_has_keys_and_fails_if_not(acme):
    keyed, unkeyed = (acme.add("mail", data={"keys": keys}) for keys in (list("abcdefg"), [None] * 7))
    dispatch()
    assert (acme.case(unkeyed)["cause"], acme.counts()) == ("backlog_full", {"pending": 3})

    work_off_and_wait(acme)
    work_off_and_wait(acme)

    assert (acme.case(keyed)["status"], acme.counts()) == ("completed", {"completed": 6, "pending": 1})


def test_the_operator_s_quota_counts_open_cases_in_all_queues_and_lets_a_pipeline_move(acme, outsider):
    outsider.apply()
    Workspace.objects.filter(slug="acme").update(max_open_cases=2)
    acme.add()
    acme.start()
    acme.add("mail", data={"keys": ["a"]})

    assert "quota of 2 open cases" in acme.post(ADD, {"title": "A"}, status=429)["detail"]
    outsider.add_many(3)
    dispatch()

    assert acme.counts("mail") == {"completed": 1}
