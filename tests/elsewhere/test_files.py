import csv
import io
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.engine.sweeping import wake_due_cases
from casework.intake.importing import import_pass
from core import clock
from queues.tallies.counting import fold
from queues.tallies.models import Tally
from tests.intake.uploads import finish_imports, imported, progress, rejected_rows, upload
from tests.support.browser import client_of, words
from tests.support.database import assert_counts_match_rows, let_pass
from workspaces.api_keys import NewKey, make_key
from workspaces.models import Workspace

DUVO, UIPATH = (Path(__file__).with_name(name).read_text("utf-8") for name in ("duvo.csv", "uipath.csv"))
AS_EXPORTED = {"pending": 2, "postponed": 1, "completed": 1, "failed": 3, "canceled": 1}


@pytest.fixture(autouse=True)
def _helpdesk(acme):
    acme.apply()


def cases(tenant, *fields):
    listed = tenant.get("/queues/tickets/cases")["results"][::-1]
    return [tuple(case[field] for field in fields) if fields else case for case in listed]


def tally(result):
    return result["created"], result["duplicates"], result["rejected"]


def from_duvo(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, DUVO.splitlines()[0].split(","))
    writer.writeheader()
    writer.writerows({"id": f"r{n}", "title": "A", "status": "pending"} | row for n, row in enumerate(rows))
    return text.getvalue()


def test_a_duvo_export_keeps_its_meaning_and_only_open_cases_are_worked(acme):
    assert tally(imported(acme, DUVO)) == (8, 0, 0)

    assert cases(acme, "key", "status", "priority", "cause") == [
        ("d1", "pending", "normal", None),
        ("d2", "completed", "high", None),
        ("d3", "failed", "normal", None),
        ("d4", "postponed", "normal", None),
        ("d5", "pending", "high", None),
        ("d6", "failed", "normal", "worker_lost"),
        ("d7", "failed", "normal", "worker_lost"),
        ("d8", "canceled", "normal", None),
    ]
    first, completed, failed, *_ = cases(acme)
    assert (first["title"], first["labels"]) == ("Invoice Müller", ["region:EU", "urgent"])
    assert '{"amount":10.50,"id":9007199254740993}' in acme.http.get(f"/cases/{first['id']}").text
    assert failed["data"] == {"text": "Plain text, not JSON"}
    assert acme.timeline(completed["id"])[-1]["detail"]["was"]["completed_at"] == "2026-03-03T09:00:00.000Z"
    assert acme.counts() == AS_EXPORTED
    assert [run["case"]["key"] for run in acme.claim(limit=10)] == ["d5", "d1"]
    assert tally(imported(acme, DUVO)) == (0, 8, 0)

    let_pass(f"{(datetime(2035, 1, 31, 8, 59, tzinfo=UTC) - clock.now()).total_seconds():.0f}s")
    wake_due_cases()
    assert acme.claim() == []
    let_pass("2m")
    wake_due_cases()
    assert [run["case"]["data"] for run in acme.claim(limit=10)] == [{"reminder_sent": True}]
    assert_counts_match_rows()


def test_a_case_that_was_under_way_can_be_retried_and_its_run_is_warned(acme):
    imported(acme, from_duvo({"status": "In Progress"}))
    acme.post(f"/cases/{cases(acme)[0]['id']}/retry")
    imported(acme, from_duvo({"status": "In Progress"}))
    assert "may have been acted on" in acme.claim()[0]["notes"][0]["text"]
    assert_counts_match_rows()


def test_history_is_no_news_for_alerts_dashboards_or_webhooks(acme):
    imported(acme, DUVO)
    fold()
    assert dict(Tally.objects.filter(span="day").values_list("measure", "amount")) == {"arrived": 3}
    assert {event["type"] for event in acme.get("/events")["results"]} <= {"case.created", "case.carried_over"}


def test_closed_cases_take_no_room_in_the_backlog(acme):
    acme.call("PUT", "/queues/tickets", {"max_backlog": 1})
    started = upload(acme, from_duvo(*[{"status": "completed"}] * 3, {}, {}))
    for _ in range(2):
        import_pass()
        let_pass("5s")
        assert acme.counts()["pending"] == 1
        acme.settle(acme.start())
    assert (tally(progress(acme, started)), acme.counts()) == ((5, 0, 0), {"completed": 5})


def test_a_key_that_may_only_add_cannot_bring_in_history(acme):
    adder = replace(acme, key=make_key(actor=acme.actor, new=NewKey(name="Feed", scopes=["add"]))[1])
    for content in (DUVO, UIPATH):
        assert "operate scope" in upload(adder, content, status=403)["detail"]
    assert acme.counts() == {}
    assert tally(imported(adder, from_duvo({}))) == (1, 0, 0)


@pytest.mark.parametrize("labels", ["a:1, b", "a:1|b", '["a:1", "b"]', '[{"key": "a", "value": "1"}, {"value": "b"}]'])
def test_labels_are_read_however_they_are_listed(acme, labels):
    imported(acme, from_duvo({"labels": labels}))
    assert cases(acme, "labels") == [(["a:1", "b"],)]


def test_rows_in_doubt_are_rejected_and_can_be_mended(acme):
    doubtful = [
        {"status": "done"},
        {"status": ""},
        {"status": "postponed"},
        {"completed_at": "2026-03-03T09:00:00Z"},
        {"postponed_to": "soon"},
        {"postponed_to": "0001-01-01"},
        {"priority": "urgent"},
        {"id": ""},
        {"data": '{"a": "\\u0000"}'},
        {"labels": "[1]"},
    ]
    result = imported(acme, from_duvo(*doubtful))
    assert tally(result) == (0, 0, len(doubtful))
    assert result["errors"][0]["detail"].startswith('In "status": "done" is none of: pending,')

    mended = rejected_rows(acme, result).replace(b',"done",', b",completed,")
    assert imported(acme, mended)["created"] == 1
    assert acme.counts() == {"completed": 1}


def test_an_export_that_lost_a_column_is_not_taken_for_new_work(acme):
    content = from_duvo({"status": "completed"})
    imported(acme, content.replace("title,", "name,"))
    assert cases(acme, "title", "status", "data") == [("r0", "completed", {"name": "A"})]
    assert "Restore" in upload(acme, content.replace("status,", "state,"), status=400)["errors"]["origin"][0]


def test_a_uipath_upload_keeps_its_meaning(acme):
    Workspace.objects.update(time_zone="Europe/Berlin")
    assert tally(imported(acme, UIPATH)) == (4, 0, 0)

    assert cases(acme, "title", "status", "priority", "due_at", "postponed_until") == [
        ("INV-1", "pending", "high", "2035-03-20T16:00:00Z", None),
        ("INV-2", "postponed", "low", "2035-03-21T16:00:30Z", "2035-01-30T23:00:00Z"),
        ("INV-3", "pending", "normal", None, None),
        ("Initech", "pending", "normal", "2035-03-21T23:00:00Z", None),
    ]
    assert cases(acme, "key", "data")[1] == ("INV-2", {"Customer": "Acme", "Amount": "007"})
    assert tally(imported(acme, UIPATH)) == (0, 4, 0)


def test_a_reference_that_differing_rows_share_is_asked_about(acme):
    content = "Reference,Postpone,Line\nA,,1\nA,,2\nB,,1\n"
    assert "lines 2 and 3" in upload(acme, content, status=400)["errors"]["references"][0]
    assert tally(imported(acme, content, references="unique", queue="follow-ups")) == (2, 1, 0)
    assert [tally(imported(acme, content, references="shared")) for _ in range(2)] == [(3, 0, 0), (0, 3, 0)]


def test_a_date_that_could_be_read_two_ways_is_asked_about(acme):
    content = "Reference,Postpone\nA,01/02/2035 09:00\n"
    assert upload(acme, content, status=400)["code"] == "unclear_date_order"
    imported(acme, content, date_order="month_first")
    assert cases(acme, "postponed_until") == [("2035-01-02T09:00:00Z",)]


def test_the_schema_and_chosen_columns_apply(acme):
    acme.call("PUT", "/queues/tickets", {"schema": {"type": "object", "properties": {"amount": {"type": "number"}}}})
    assert tally(imported(acme, UIPATH, title_column="Customer", key_column="Reference")) == (3, 0, 1)
    assert cases(acme, "title", "key", "data")[0] == ("Müller", "INV-1", {"Customer": "Müller", "amount": 10.5})


def test_other_tables_are_left_alone_and_recognition_can_be_overruled(acme):
    plain = "Reference,Priority\nA,Low\n"
    imported(acme, plain)
    imported(acme, plain, origin="uipath")
    imported(acme, "Reference,Postpone\nB,never\n", origin="none")
    assert cases(acme, "priority", "data") == [
        ("normal", {"Reference": "A", "Priority": "Low"}),
        ("low", {}),
        ("normal", {"Reference": "B", "Postpone": "never"}),
    ]
    assert "origin" in upload(acme, plain, origin="duvo", status=400)["errors"]


def test_the_preview_says_what_was_recognised(acme):
    preview = acme.post("/queues/tickets/imports/preview", files={"file": ("cases.csv", DUVO.encode())})
    assert preview["origin"]["product"] == "duvo"
    assert preview["origin"]["arriving"] == AS_EXPORTED | {"failed": 1, "under_way": 2}
    assert preview["sample"][1]["case"]["standing"]["status"] == "completed"
    assert acme.counts() == {}


@pytest.mark.parametrize(
    ("content", "said", "told"),
    [(DUVO, "2 under way in Duvo", "over from Duvo as completed"), (UIPATH, "1 postponed", "UiPath, postponed until")],
    ids=["duvo", "uipath"],
)
def test_importing_on_the_page(acme, content, said, told):
    owner = client_of(acme)
    file = SimpleUploadedFile("cases.csv", content.encode())
    page = owner.post("/w/acme/queues/tickets/", {"action": "import", "file": file}).url
    assert said in words(owner.get(page))
    owner.post(page, {"action": "start", "origin": "", "references": ""})
    finish_imports()
    assert told in words(owner.get(f"/w/acme/cases/{cases(acme)[1]['id']}/"))


def test_only_the_new_items_of_a_uipath_export_are_worked(acme):
    statuses = ["Successful", "Failed", "In Progress", "Abandoned", "Retried", "Deleted", "New"]
    rows = "".join(f"{status},Ref {status},,Normal,\n" for status in statuses)

    result = imported(acme, f"Status,Reference,Postpone,Priority,Robot\n{rows}")

    assert (tally(result), cases(acme, "key")) == ((1, 0, 6), [("Ref New",)])
    assert result["errors"][0]["detail"].startswith('In "Status": "Successful" is not New')
    # In an upload, a status is the item's own data.
    assert imported(acme, f"Status,Reference,Postpone,Priority,Note\n{rows}", queue="follow-ups")["created"] == 7
