import threading
from collections import defaultdict

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agents.engine.producing import start_producer
from agents.models import Agent
from casework.notices.webhooks import duties
from casework.notices.webhooks.models import Delivery
from casework.notices.webhooks.pruning import prune
from casework.oversight.bulk_work import bulk_pass
from core.clock import Now
from queues.models import Event
from queues.new_cases import NewCase
from tests.support.database import let_pass
from tests.support.receiver import deliver, is_signed, log
from tests.support.waiting import in_background
from tests.support.web_service import Answer
from workspaces.models import Workspace


def restrict(tenant, queue):
    tenant.call("PATCH", f"/queues/{queue}/access", {"restricted": True})


def test_each_event_arrives_signed_and_says_enough_to_act_on(acme, erp):
    erp.subscribe(acme)
    case = acme.add(title="Größe", key="T-1", data={"private": 1})
    acme.settle(acme.start(), "fail", reason="No stock")
    deliver()

    assert [body["data"]["event"] for body in erp.bodies] == acme.timeline(case)
    assert all(is_signed(request, erp.secret) for request in erp.requests)
    body = erp.bodies[-1]
    assert (body["id"], body["type"], body["workspace"]) == (erp.ids[-1], "case.failed", "acme")
    about = body["data"]["case"]
    assert (about["id"], about["key"], about["title"], about["queue"]) == (case, "T-1", "Größe", "tickets")
    assert "data" not in about
    assert [(each["event"], each["status"]) for each in log(acme)] == [(id, "delivered") for id in erp.ids]
    assert acme.get(f"/webhooks/erp/deliveries/{log(acme)[-1]['id']}")["payload"] == body


def test_digits_and_field_order_are_kept(acme, erp):
    erp.subscribe(acme, include_data=True)
    data = b'{"id":9007199254740993,"fee":10.50,"a":0.00000010}'
    acme.post("/queues/tickets/cases", content=b'{"title":"A","data":' + data + b"}")
    deliver()

    assert data in erp.requests[0].body


def test_a_new_webhook_starts_from_now_and_hears_only_what_it_chose(acme, outsider, erp):
    acme.add("follow-ups", "Earlier")
    erp.subscribe(acme, events=["case.created", "run.*"], queues=["follow-ups"])
    outsider.apply()
    outsider.add("follow-ups", "Theirs")
    acme.add("tickets", "Elsewhere")
    acme.post(f"/cases/{acme.add('follow-ups', 'Wanted')}/cancel")
    deliver()

    assert erp.titles == ["Wanted"]


def test_an_event_that_commits_late_is_not_skipped_and_one_rolled_back_is_not_sent(acme, erp):
    erp.subscribe(acme)
    added, go_on = threading.Event(), threading.Event()
    late = acme.add(title="Late")

    def record(seq, rolled_back):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT casework_feed_position(pg_current_xact_id())")
            event = Event.objects.get(case_id=late, seq=1)
            event.seq, event.position = seq, cursor.fetchone()[0]
            event.save(force_insert=True)
            transaction.set_rollback(rolled_back)
            if not rolled_back:
                added.set()
                go_on.wait(60)

    record(3, rolled_back=True)
    slow = in_background(lambda: record(2, rolled_back=False))
    added.wait(60)
    acme.add(title="Quick")
    duties.deliver()
    go_on.set()
    slow.result()
    deliver()

    assert sorted(erp.titles) == ["Late", "Late", "Quick"]


def test_a_backlog_arrives_once_and_each_cases_events_in_order(acme, erp, monkeypatch):
    monkeypatch.setattr("casework.notices.webhooks.collecting.BATCH", 100)
    monkeypatch.setattr("casework.notices.webhooks.packing.MOST", 50)
    erp.subscribe(acme)
    acme.add_many(110)
    acme.post("/runs/settle", {"runs": [{"id": run["id"], "ending": "complete"} for run in acme.claim(limit=10)]})
    deliver()

    seqs = defaultdict(list)
    for body in erp.bodies:
        seqs[body["data"]["case"]["id"]].append(body["data"]["event"]["seq"])
    assert sorted(seqs.values()) == [[1]] * 100 + [[1, 2, 3]] * 10


def test_a_restricted_queue_goes_out_only_where_it_was_named(acme, erp, crm):
    restrict(acme, "follow-ups")
    erp.subscribe(acme)
    crm.subscribe(acme, "crm", queues=["tickets", "follow-ups"])
    acme.add()
    acme.settle(acme.start(), add=[{"queue": "follow-ups", "title": "Dismissal"}])
    deliver()

    assert len(erp.requests) == 4
    assert not any(b"Dismissal" in request.body or b"follow-ups" in request.body for request in erp.requests)
    assert sum(b"Dismissal" in request.body for request in crm.requests) == 2


def test_what_waits_for_a_case_that_is_deleted_is_logged_as_skipped(acme, erp):
    erp.subscribe(acme, events=["case.completed"])
    erp.answer = Answer(status=500)
    acme.end_one()
    deliver()
    acme.post("/queues/tickets/bulk", {"action": "delete", "filter": {}})
    bulk_pass()
    let_pass("1m")
    deliver()

    assert [each["status"] for each in log(acme)] == ["skipped"]


def test_a_restricted_parent_is_not_named(acme, erp):
    restrict(acme, "tickets")
    erp.subscribe(acme)
    acme.add()
    acme.settle(acme.start(), add=[{"queue": "follow-ups", "title": "Child"}])
    deliver()

    [event] = [body["data"]["event"] for body in erp.bodies]
    assert (event["detail"], event["run"]) == ({}, None)


def test_a_producers_inputs_go_with_the_queue_that_it_fills(acme, erp, crm):
    acme.apply("agents: {finder: {kind: worker, adds_to: [follow-ups]}}")
    erp.subscribe(acme)
    crm.subscribe(acme, "crm", queues=["follow-ups"])

    def start(title):
        start_producer(actor=acme.actor, agent=Agent.objects.get(slug="finder"), new=NewCase(title=title), source={})
        deliver()

    start("Open")
    restrict(acme, "follow-ups")
    start("Restricted")

    assert [[body["data"]["input"]["title"] for body in each.bodies] for each in (erp, crm)] == [
        ["Open"],
        ["Open", "Restricted"],
    ]
    assert (erp.bodies[0]["type"], erp.bodies[0]["data"]["case"]) == ("input.received", None)


@pytest.mark.parametrize(
    ("change", "reason"),
    [(lambda acme: restrict(acme, "tickets"), "restricted"), (lambda acme: Event.objects.all().delete(), "no longer")],
)
def test_what_waits_is_checked_again_as_it_is_sent(acme, erp, change, reason):
    erp.subscribe(acme)
    erp.answer = Answer(status=500)
    acme.add()
    deliver()

    change(acme)
    let_pass("1m")
    deliver()

    [delivery] = log(acme)
    assert (len(erp.requests), delivery["status"]) == (1, "skipped")
    assert reason in delivery["tries"][-1]["error"]
    assert acme.get(f"/webhooks/erp/deliveries/{delivery['id']}")["payload"] is None


def test_a_suspended_workspaces_deliveries_wait(acme, erp):
    erp.subscribe(acme)
    acme.add()
    Workspace.objects.update(suspended_at=Now())
    deliver()
    assert erp.requests == []

    Workspace.objects.update(suspended_at=None)
    deliver()
    assert len(erp.requests) == 1


def test_an_idle_pass_is_one_query_that_scans_no_events(acme, erp, crm):
    acme.add_many(3000)
    erp.subscribe(acme)
    crm.subscribe(acme, "crm", events=["case.failed"])
    acme.add()
    deliver()
    cursor = connection.cursor()
    cursor.execute("ANALYZE queues_event")

    with CaptureQueriesContext(connection) as queries:
        duties.deliver()

    [sql] = [query["sql"] for query in queries if not query["sql"].startswith("DELETE")]
    cursor.execute(f"EXPLAIN {sql}")
    assert "Seq Scan on queues_event" not in str(cursor.fetchall())


def test_the_log_is_pruned_but_nothing_that_could_still_be_wanted(acme, erp, crm):
    erp.subscribe(acme)
    crm.subscribe(acme, "crm")
    crm.answer = Answer(status=410)
    acme.add()
    deliver()

    let_pass("29d")
    prune()
    assert Delivery.objects.count() == 2
    let_pass("2d")
    prune()
    assert (log(acme), [each["status"] for each in log(acme, "crm")]) == ([], ["failed"])

    acme.post("/webhooks/crm/switch-on")
    let_pass("31d")
    prune()
    assert not Delivery.objects.exists()
