import threading

import pytest
from django.db import connection, transaction
from django.db.models import F

from agents.engine.adding import add_cases
from agents.engine.intervening import cancel_case
from core.models import Installation
from queues import feed
from queues.models import Case, Event, Queue
from queues.new_cases import NewCase
from tests.support.waiting import eventually, in_background


class Reader:
    def __init__(self, tenant):
        self.tenant, self.cursor, self.events = tenant, "", []

    def read(self):
        while True:
            page = self.tenant.get("/events", cursor=self.cursor, limit=3)
            self.cursor = page["cursor"]
            self.events += page["results"]
            if page["next"] is None:
                return self.events

    def read_until(self, number):
        eventually(lambda: len(self.read()) >= number)
        return self.events


@pytest.fixture
def reader(acme):
    acme.apply()
    return Reader(acme)


def test_the_feed_gives_each_of_a_workspaces_events_once(acme, outsider, reader):
    outsider.apply()
    outsider.add()
    cases = acme.add_many(7)
    reader.read_until(7)
    acme.settle(acme.start())

    timelines = [event for case in cases for event in acme.timeline(case)]
    assert sorted(reader.read_until(9), key=lambda event: (event["case"], event["seq"])) == timelines


def test_an_event_that_commits_late_is_not_skipped(acme, reader):
    with transaction.atomic():
        [slow] = add_cases(actor=acme.actor, queue=Queue.objects.get(slug="tickets"), cases=[NewCase(title="Slow")])
        fast = in_background(acme.add).result()
        assert in_background(reader.read).result() == []

    assert [event["case"] for event in reader.read_until(2)] == [str(slow.id), fast]


@pytest.mark.parametrize("order", [(3, 2, 1, 0), (1, 3, 0, 2), (0, 2, 3, 1)])
def test_a_reader_that_follows_every_commit_misses_nothing_in_any_order(acme, reader, order):
    def begin():
        written, commit = threading.Event(), threading.Event()

        @transaction.atomic
        def add():
            added = add_cases(actor=acme.actor, queue=Queue.objects.get(slug="tickets"), cases=[NewCase(title="A")] * 2)
            written.set()
            commit.wait(60)
            return [str(case.id) for case in added]

        adding = in_background(add)
        assert written.wait(60)
        return commit, adding

    open_transactions, cases = [begin() for _ in order], []
    for place in order:
        commit, adding = open_transactions[place]
        commit.set()
        cases += adding.result()
        reader.read()

    assert sorted(event["case"] for event in reader.read_until(8)) == sorted(cases)


def test_a_transaction_that_rolls_back_does_not_hold_the_feed_up(acme, reader):
    with transaction.atomic():
        add_cases(actor=acme.actor, queue=Queue.objects.get(slug="tickets"), cases=[NewCase(title="Undone")])
        kept = in_background(acme.add).result()
        transaction.set_rollback(True)

    assert [event["case"] for event in reader.read_until(1)] == [kept]


def test_a_cases_events_stay_in_order_when_an_older_transaction_writes_last(acme, reader):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_xact_id()")
        case = in_background(acme.add).result()
        cancel_case(actor=acme.actor, case=Case.objects.get(id=case))

    assert [event["seq"] for event in reader.read_until(2)] == [1, 2]


def test_a_cursor_still_works_after_a_restore_into_a_younger_database(acme, reader):
    acme.add()
    # As if the events had been written by a database that had seen a million more transactions.
    for model in (Event, Case):
        model.objects.update(position=F("position") + 1_000_000)
    reader.cursor = str(feed.Cursor(*Event.objects.values_list("position", "case_id", "seq").get()))
    assert acme.get("/events", cursor=reader.cursor, status=409)["code"] == "cursor_ahead"

    feed.continue_after_restore()
    offset = Installation.objects.get().feed_offset
    case = acme.add()
    feed.continue_after_restore()

    assert [event["case"] for event in reader.read_until(1)] == [case]
    assert Installation.objects.get().feed_offset == offset


@pytest.mark.parametrize("cursor", ["x", "1-2-3", f"1-{'0' * 32}-x"])
def test_a_made_up_cursor_is_refused(acme, cursor):
    assert list(acme.get("/events", cursor=cursor, status=400)["errors"]) == ["cursor"]
