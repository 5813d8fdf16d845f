from datetime import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from casework.triggers.duties import fire_schedules, read_mailboxes
from casework.triggers.timing import Timing
from core.clock import Now
from tests.support.database import let_pass
from tests.support.waiting import at_once
from tests.triggers.helpers import MINUTELY, codes, history, inputs, put, set_clock
from workspaces.models import Workspace


def work(tenant):
    for run in tenant.claim("collector", limit=10):
        tenant.settle(run["id"])


def times(tenant, **timing):
    return tenant.post("/schedule-times", timing)["next_times"]


@pytest.mark.parametrize(
    ("timing", "second"),
    [
        ({"every": "minute"}, "2027-01-29T10:02:00Z"),
        ({"every": "quarter-hour"}, "2027-01-29T10:30:00Z"),
        ({"every": "hour"}, "2027-01-29T12:00:00Z"),
        ({"every": "day", "at": "7:05"}, "2027-01-31T07:05:00Z"),
        ({"every": "weekday", "at": "07:00", "time_zone": "Asia/Tokyo"}, "2027-02-02T07:00:00+09:00"),
        ({"every": "week", "at": "07:00", "day_of_week": "sunday"}, "2027-02-07T07:00:00Z"),
        ({"every": "month", "at": "07:00", "day_of_month": "last"}, "2027-02-28T07:00:00Z"),
        ({"cron": "0 9 1 */3 *"}, "2027-07-01T09:00:00Z"),
    ],
)
def test_presets_and_cron_show_their_next_five_times(acme, timing, second):
    set_clock("2027-01-29T10:00:10Z")
    shown = times(acme, **timing)
    assert (len(shown), shown[1]) == (5, second)


def test_a_bad_timing_names_its_field(acme):
    for field, timing in [
        ("cron", {"cron": "* * * * * *"}),
        ("cron", {"cron": "61 * * * *"}),
        ("cron", {"cron": "0 0 30 2 *"}),
        ("cron", {"cron": "0 0 */20 * 1#2"}),
        ("cron", {"cron": "* * * * *", "every": "hour"}),
        ("cron", {}),
        ("at", {"every": "day"}),
        ("at", {"every": "hour", "at": "07:00"}),
        ("at", {"every": "day", "at": "25:00"}),
        ("day_of_month", {"every": "month", "at": "07:00", "day_of_month": 31}),
        ("time_zone", {"every": "hour", "time_zone": "Berlin"}),
    ]:
        refusal = put(acme, {"kind": "schedule", "run": {"agent": "collector"}} | timing, status=400)
        assert list(refusal["errors"]) == [field], timing


def test_the_zone_is_the_workspaces_when_the_schedule_is_made(acme):
    Workspace.objects.update(time_zone="Europe/Berlin")
    assert put(acme, MINUTELY)["time_zone"] == "Europe/Berlin"
    Workspace.objects.update(time_zone="UTC")
    assert put(acme, MINUTELY)["time_zone"] == "Europe/Berlin"


@pytest.mark.parametrize(
    ("cron", "start", "fired"),
    [
        ("0 7 * * *", "2027-03-27T23:00:10Z", "2027-03-28T07:00:00+02:00"),
        ("0 7 * * *", "2027-10-30T22:00:10Z", "2027-10-31T07:00:00+01:00"),
        ("30 2 * * *", "2027-03-27T23:00:10Z", "2027-03-28T03:00:00+02:00"),
        ("30 2 * * *", "2027-10-30T22:00:10Z", "2027-10-31T02:30:00+02:00"),
    ],
)
def test_a_clock_change_neither_skips_nor_repeats_a_time_of_day(acme, cron, start, fired):
    set_clock(start)
    spec = {"kind": "schedule", "cron": cron, "time_zone": "Europe/Berlin", "run": {"agent": "collector"}}
    put(acme, spec)
    for step in range(18):
        let_pass("30m")
        # Edits too, of which two fall in the repeated hour.
        put(acme, spec | {"name": f"Edit {step}"})
        fire_schedules()
        work(acme)
    assert [each.data["scheduled_for"] for each in inputs()] == [fired]
    assert codes(acme) == ["started"]


def test_an_hourly_schedule_ticks_in_both_passes_of_a_repeated_hour():
    shown = Timing(every="hour", time_zone="Europe/Berlin").next_times(datetime.fromisoformat("2027-10-30T23:30Z"))
    assert [f"{each:%H%z}" for each in shown[:3]] == ["02+0200", "02+0100", "03+0100"]


def test_three_hosts_and_three_edits_fire_each_tick_once(acme):
    set_clock("2027-01-29T10:00:10Z")
    put(acme, MINUTELY)
    for minute in range(5):
        let_pass("1m")
        edit = [lambda minute=minute: put(acme, MINUTELY | {"name": f"Edit {minute}"})] * (minute < 3)
        at_once(fire_schedules, fire_schedules, fire_schedules, *edit)
        fire_schedules()
        work(acme)
    assert len(inputs()) == 5
    assert codes(acme) == ["started"] * 5


def test_ticks_are_skipped_and_recorded_while_a_run_is_stuck(acme):
    set_clock("2027-01-29T10:00:01Z")
    put(acme, MINUTELY)
    for _ in range(64):
        let_pass("1m")
        fire_schedules()
    assert [(each["code"], each["times"]) for each in history(acme)] == [("started", 1), ("busy", 63)]
    assert len(inputs()) == 1
    assert [each["type"] for each in acme.get("/notices")["results"]] == ["trigger.stuck"]

    work(acme)
    let_pass("1m")
    fire_schedules()
    assert len(inputs()) == 2


def test_downtime_is_made_up_by_one_run_for_the_latest_tick(acme):
    set_clock("2027-01-04T10:00:10Z")
    run = {"agent": "collector", "message": "Invoices due on {{ tick.date }}"}
    put(acme, {"kind": "schedule", "every": "day", "at": "07:00", "run": run})
    let_pass("3d")
    for _ in range(2):
        fire_schedules()
        work(acme)
    assert [each.data["message"] for each in inputs()] == ["Invoices due on 2027-01-07"]
    assert codes(acme) == ["missed", "started"]


def test_nothing_fires_while_off_paused_or_suspended(acme):
    set_clock("2027-01-29T10:00:10Z")
    put(acme, MINUTELY)
    assert acme.post("/triggers/source/off")["next_times"] == []
    let_pass("5m")
    fire_schedules()
    acme.post("/triggers/source/on")
    fire_schedules()
    assert codes(acme) == []

    acme.post("/agents/collector/pause")
    let_pass("1m")
    fire_schedules()
    acme.post("/agents/collector/resume")
    assert codes(acme) == ["paused"]

    Workspace.objects.update(suspended_at=Now())
    let_pass("1m")
    fire_schedules()
    assert inputs() == []


def test_a_tick_that_is_refused_is_shown_and_holds_up_no_other(acme):
    set_clock("2027-01-29T10:00:10Z")
    put(acme, MINUTELY | {"run": {"agent": "collector", "title": "{{ tick.week }}"}})
    put(acme, MINUTELY, "other")
    let_pass("1m")
    fire_schedules()
    assert 'run.title: `tick.week`: There is no field "week"' in history(acme)[0]["detail"]
    assert codes(acme, "other") == ["started"]
    assert [each["type"] for each in acme.get("/notices")["results"]] == ["trigger.refused"]


def test_the_history_is_bounded(acme, monkeypatch):
    monkeypatch.setattr("casework.triggers.history.KEPT_ENTRIES", 5)
    put(acme, MINUTELY)
    for _ in range(8):
        last = acme.post("/triggers/source/run")["id"]
    entries = history(acme)
    assert (len(entries), entries[-1]["case"]) == (5, last)


def test_an_idle_pass_is_one_query(acme):
    put(acme, {"kind": "schedule", "cron": "0 0 29 2 *", "run": {"agent": "collector"}})
    with CaptureQueriesContext(connection) as queries:
        fire_schedules()
        read_mailboxes()
    assert len(queries) == 2


def test_run_now_hands_its_message_to_a_run_with_no_case(acme):
    order = {"message": "Only {{ March }}", "data": {"limit": 3}, "key": "march"}
    started = acme.post("/agents/collector/run", order, status=201)
    assert acme.post("/agents/collector/run", order, status=200) == {"id": started["id"], "created": False}

    assert [each.data for each in inputs()] == [{"message": "Only {{ March }}", "limit": 3}]
    [run] = acme.claim("collector")
    assert acme.settle(run["id"], add=[{"queue": "orders", "title": "An order"}])
    assert acme.counts("orders") == {"pending": 1}


def test_run_now_is_for_producers_and_operators(acme, outsider):
    assert acme.post("/agents/helpdesk/run", status=409)["code"] == "not_a_producer"
    acme.teammate("viewer").post("/agents/collector/run", status=403)
    outsider.post("/agents/collector/run", status=404)
    assert "run.agent" in put(acme, MINUTELY | {"run": {"agent": "helpdesk"}}, status=400)["errors"]
    assert inputs() == []
