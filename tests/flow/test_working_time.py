from datetime import date, datetime, time, timedelta

import pytest

from agents.engine import claiming
from core import clock
from queues.working_time import Calendar, parse_moment
from tests.support.database import let_pass
from tests.support.producers import dispatch
from workspaces.models import Workspace

BERLIN = {"time_zone": "Europe/Berlin", "holidays": [date(2027, 3, 29)]}
NIGHTS = {"time_zone": "Europe/Berlin", "work_starts": time(22), "work_ends": time(6)}


@pytest.mark.parametrize(
    ("settings", "start", "span", "end"),
    [
        (BERLIN, "2027-03-22T10:00+01:00", "1wd", "2027-03-23T10:00+01:00"),
        (BERLIN, "2027-03-22T16:00+01:00", "2 working hours", "2027-03-23T10:00+01:00"),
        (BERLIN, "2027-03-22T05:00+01:00", "0wh", "2027-03-22T09:00+01:00"),
        (BERLIN, "2027-03-20T12:00+01:00", "1 working day", "2027-03-22T17:00+01:00"),
        # Over a weekend in which the clocks change, and a holiday.
        (BERLIN, "2027-03-26T15:00+01:00", "1wd", "2027-03-30T15:00+02:00"),
        (NIGHTS, "2027-03-20T05:00+01:00", "2wh", "2027-03-22T23:00+01:00"),
    ],
)
def test_only_working_hours_are_counted(settings, start, span, end):
    calendar = Calendar(Workspace(**settings))

    assert calendar.after(datetime.fromisoformat(start), parse_moment(span)) == datetime.fromisoformat(end)


@pytest.fixture
def day_off(acme):
    """Today and tomorrow are holidays. Returns when work starts again."""
    today = clock.now().date()
    Workspace.objects.update(working_days=list(range(1, 8)), holidays=[today, today + timedelta(days=1)])
    return datetime.fromisoformat(f"{today + timedelta(days=2)}T09:00Z")


def test_postpones_and_due_times_take_working_time(acme, day_off):
    acme.apply()
    case = acme.add(due_at="1wd")

    postponed = acme.settle(acme.start(), "postpone", until="1wd")

    # It is due as the day ends, and comes back as the next begins.
    assert datetime.fromisoformat(acme.case(case)["due_at"]) == day_off + timedelta(hours=8)
    assert datetime.fromisoformat(postponed["postponed_until"]) == day_off + timedelta(days=1)
    assert "1,000" in acme.post("/queues/tickets/cases", {"title": "A", "due_at": "1001wd"}, status=400)["detail"]


def test_agents_kept_to_working_hours_start_nothing_outside_them(acme, day_off):
    acme.apply("""
        queues: {tickets: {}, letters: {}}
        agents:
          helpdesk: {kind: worker, consumes: [tickets], working_hours_only: true}
          mailer: {kind: rules, consumes: [letters], working_hours_only: true, rules: [complete: {}]}
    """)
    acme.add()
    acme.add("letters")
    dispatch()
    assert (acme.claim(), acme.counts("letters")) == ([], {"pending": 1})

    let_pass(f"{int((day_off - clock.now()).total_seconds()) + 1}s")
    assert len(claiming.ready_agents()) == 1
    dispatch()

    assert (len(acme.claim()), acme.counts("letters")) == (1, {"completed": 1})
