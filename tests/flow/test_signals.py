import pytest
from django.db import transaction

from agents.engine import signaling
from agents.engine.signaling import Signal, send_signal, send_signal_by_key
from agents.engine.sweeping import wake_due_cases
from queues.models import Case, CaseKey, CaseSignal, Queue
from tests.support.database import assert_counts_match_rows, let_pass
from tests.support.producers import dispatch
from tests.support.waiting import at_once, eventually, in_background, someone_waits_for_a_lock

FOR_PAID = {"until": "3d", "wake_on": {"signals": ["paid"]}}


@pytest.fixture
def case(acme):
    acme.apply()
    return acme.add(key="K")


def signal(tenant, case, name="paid", **options):
    return tenant.post(f"/cases/{case}/signals", {"name": name, "data": {"amount": 5}}, **options)


def by_key(tenant, key, name="paid", **options):
    return tenant.post("/queues/tickets/signals", {"key": key, "name": name}, **options)


def test_a_signal_ends_the_wait_at_once_and_the_run_is_told(acme, case):
    assert acme.settle(acme.start(), "postpone", **FOR_PAID)["wake_on"]["signals"] == ["paid"]
    assert signal(acme, case, "viewed")["outcome"] == "kept"
    assert acme.claim() == []

    assert signal(acme, case)["outcome"] == "woke"

    [run] = acme.claim()
    assert (run["woken_by"], run["woken_by_signal"]) == ("signal", "paid")
    assert [(each["name"], each["data"]) for each in run["signals"]] == [(n, {"amount": 5}) for n in ("viewed", "paid")]
    assert acme.get(f"/cases/{case}/signals")["results"] == run["signals"]
    assert acme.history(case)[-3:] == ["case.signaled", "case.woken", "run.started"]
    assert acme.settle(run["id"], "postpone", **FOR_PAID)["status"] == "postponed"
    assert_counts_match_rows()


def test_with_no_signal_it_comes_back_at_its_time_and_a_handover_is_told_of_no_waking(acme, case):
    acme.settle(acme.start(), "postpone", **FOR_PAID)
    let_pass("3d")
    wake_due_cases()

    [run] = acme.claim()
    acme.settle(run["id"], "handover", to="expert")

    assert (run["woken_by"], acme.claim("expert")[0]["woken_by"]) == ("time", None)


@pytest.mark.parametrize("while_deciding", [True, False])
def test_a_signal_that_came_before_the_wait_brings_the_case_straight_back_once(acme, case, while_deciding):
    run = acme.start() if while_deciding else None
    signal(acme, case)
    signal(acme, case)

    assert acme.settle(run or acme.start(), "postpone", **FOR_PAID)["status"] == "pending"
    [again] = acme.claim()
    assert again["woken_by"] == "signal"
    assert acme.settle(again["id"], "postpone", **FOR_PAID)["status"] == "postponed"


def test_a_signal_for_a_case_on_its_way_back_causes_no_extra_run(acme, case):
    acme.settle(acme.start(), "postpone", **FOR_PAID)
    let_pass("3d")
    wake_due_cases()
    signal(acme, case)

    [run] = acme.claim()

    assert run["woken_by_signal"] == "paid"
    assert acme.settle(run["id"], "postpone", **FOR_PAID)["status"] == "postponed"


def test_a_signal_and_a_postpone_at_once_never_miss_each_other(acme):
    acme.apply()
    for n in range(15):
        case, run = acme.add(key=str(n)), acme.start()
        at_once(lambda: by_key(acme, str(n)), lambda: acme.settle(run, "postpone", **FOR_PAID))  # noqa: B023

        assert acme.history(case).count("case.woken") == 1
        acme.settle(acme.start())


def test_a_reply_ends_a_postpone_that_does_not_name_it_even_if_it_comes_first(acme, case):
    def reply():
        return send_signal(actor=acme.actor, case=Case.objects.get(), signal=Signal(name="reply"), wake=True)

    run = acme.start()
    reply()
    assert acme.settle(run, "postpone", until="1d")["status"] == "pending"
    assert acme.settle(acme.start(), "postpone", until="1d")["status"] == "postponed"
    assert reply().outcome == "woke"


def test_a_signal_for_a_key_waits_for_its_case(acme):
    acme.apply()
    sent = by_key(acme, "K", status=202)
    assert (sent["outcome"], sent["case"], bool(sent["kept_until"])) == ("early", None, True)
    assert acme.get("/queues/tickets/cases", key="K")["results"] == []

    first, second = acme.post("/queues/tickets/cases", {"cases": [{"title": "A", "key": "K"}] * 2})["cases"]

    assert (first["created"], second) == (True, {"id": first["id"], "created": False})
    assert acme.history(first["id"]) == ["case.created", "case.signaled"]
    assert acme.settle(acme.start(), "postpone", **FOR_PAID)["status"] == "pending"


def test_a_case_added_while_its_signal_commits_still_gets_it(acme):
    acme.apply()
    with transaction.atomic():
        send_signal_by_key(actor=acme.actor, queue=Queue.objects.get(slug="tickets"), key="K", signal=Signal(name="x"))
        adding = in_background(lambda: acme.add(key="K"))
        eventually(someone_waits_for_a_lock)

    assert acme.history(adding.result()) == ["case.created", "case.signaled"]


def test_early_signals_are_bounded_in_number_and_age(acme, monkeypatch):
    monkeypatch.setattr(signaling, "EARLY_SIGNALS_PER_QUEUE", 2)
    acme.apply()
    by_key(acme, "old")
    let_pass("20d")
    by_key(acme, "new")
    assert by_key(acme, "third", status=409)["code"] == "too_many_signals"

    let_pass("11d")
    wake_due_cases()

    assert (CaseSignal.objects.count(), CaseKey.objects.count()) == (1, 1)
    assert [len(acme.history(acme.add(key=key))) for key in ("old", "new")] == [1, 2]


def test_a_case_keeps_only_so_many_signals_and_a_closed_one_stays_closed(acme, case, monkeypatch):
    monkeypatch.setattr(signaling, "SIGNALS_PER_CASE", 1)
    acme.settle(acme.start())

    assert by_key(acme, "K")["outcome"] == "closed"
    assert signal(acme, case, status=409)["code"] == "too_many_signals"
    assert acme.counts() == {"completed": 1}


def test_bad_signals_and_waits_name_their_field(acme, case):
    run = acme.start()

    assert list(signal(acme, case, "not a name", status=400)["errors"]) == ["name"]
    assert list(acme.post("/queues/tickets/signals", {"name": "paid"}, status=400)["errors"]) == ["key"]
    assert list(acme.settle(run, "complete", wake_on={"children": True}, status=400)["errors"]) == ["wake_on"]
    assert list(acme.settle(run, "postpone", wake_on={"children": True}, status=400)["errors"]) == ["until"]


def test_only_those_who_may_signal_can(acme, outsider, case):
    viewer = acme.teammate("viewer")
    signal(viewer, case, status=403)
    by_key(viewer, "K", status=403)
    signal(outsider, case, status=404)
    outsider.get(f"/cases/{case}/signals", status=404)
    Queue.objects.update(restricted=True)
    by_key(acme.teammate("operator"), "K", status=404)

    assert not CaseSignal.objects.exists()


def test_rules_send_reminders_until_paid_arrives(acme):
    acme.apply("""
        queues: {tickets: {}}
        agents:
          chaser:
            kind: rules
            consumes: [tickets]
            rules:
              - when: has(signal.paid)
                set: {paid: "{{ signal.paid.amount }}", by: "{{ woken_by }}", heard: "{{ size(signals) }}"}
                complete: {}
              - set: {reminders: "{{ postpones + 1 }}"}
                postpone: {until: 7d, wake_on: {signals: [paid]}}
    """)
    paying, late = acme.add(key="A"), acme.add(key="B")
    dispatch()
    acme.post("/queues/tickets/signals", content='{"key": "A", "name": "paid", "data": {"amount": 10.50}}')
    let_pass("7d")
    wake_due_cases()
    dispatch()

    assert '{"reminders":1,"paid":10.50,"by":"signal","heard":1}' in acme.http.get(f"/cases/{paying}").text
    assert acme.case(late)["data"] == {"reminders": 2}
