import hashlib
import io
from contextlib import suppress

import pytest
from django.core.files import File
from django.db import transaction

from agents.dispatch import dispatch_pass
from agents.engine.attaching import attach_files
from agents.engine.producing import start_producer
from agents.models import Agent
from queues.attachments import storing
from queues.attachments.models import Blob
from queues.attachments.tidying import tidy
from queues.new_cases import NewCase
from tests.contents.samples import add_with, attach, names_on, scoped, stored_files
from tests.support.database import let_pass

pytestmark = pytest.mark.usefixtures("desk")


@pytest.fixture(autouse=True)
def _own_storage(settings, tmp_path):
    disk = settings.STORAGES["attachments"]
    settings.STORAGES = settings.STORAGES | {"attachments": disk | {"OPTIONS": {"location": tmp_path}}}


def test_a_case_arrives_with_its_files_and_they_come_back_unchanged(acme):
    # Large enough for Django to spool it to a temporary file.
    content = bytes(range(256)) * 12_000
    case = add_with(scoped(acme, "add"), {"Übersicht.pdf": content, "empty.txt": b""})

    first, empty = acme.get(f"/cases/{case}/attachments")["results"]
    assert (first["name"], first["content_type"], first["size"]) == ("Übersicht.pdf", "application/pdf", len(content))
    assert first["sha256"] == hashlib.sha256(content).hexdigest()
    assert acme.http.get(f"/attachments/{first['id']}").content == content
    assert acme.http.get(f"/attachments/{empty['id']}").content == b""
    assert acme.history(case) == ["case.created", "case.attached"]
    assert len(stored_files()) == 2


def test_a_download_is_never_a_page_or_a_script(acme):
    files = [("file", ("x.html", b"<script>alert(1)</script>", "text/html")), ("file", ("x.js", b"alert(1)"))]

    for each in acme.post(f"/cases/{acme.add()}/attachments", files=files)["attachments"]:
        headers = acme.http.get(f"/attachments/{each['id']}").headers
        assert headers["content-type"] == "application/octet-stream"
        assert headers["content-disposition"] == f'attachment; filename="{each["name"]}"'
        assert headers["x-content-type-options"] == "nosniff"
        assert headers["content-security-policy"].startswith("sandbox")


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../secret-key", "secret-key"),
        ("C:\\Users\\a\\b.txt", "b.txt"),
        ('a"\r\nSet-Cookie: x=1\0.txt', 'a"Set-Cookie: x=1.txt'),
        ("invoice\u202efdp.exe", "invoicefdp.exe"),
        ("..", "file"),
        ("n" * 300 + ".pdf", "n" * 195 + "….pdf"),
    ],
)
def test_a_hostile_name_stays_text(acme, given, kept):
    file = File(io.BytesIO(b"x"), given)
    file.content_type = "text/plain\r\nX-Other: 1"

    [attachment] = attach_files(actor=acme.actor, case_id=acme.add(), files=[file])

    assert attachment.name == kept
    assert "\n" not in attachment.content_type
    assert acme.http.get(f"/attachments/{attachment.id}").content == b"x"


def test_a_repeat_attaches_nothing_twice_but_a_new_file_is_not_lost(acme):
    case = add_with(acme, {"a.txt": b"1"}, key="K")

    assert add_with(acme, {"a.txt": b"1", "b.txt": b"2"}, key="K", status=200) == case
    attach(acme, f"/cases/{case}", {"a.txt": b"changed"}, headers={"Idempotency-Key": "once"})
    attach(acme, f"/cases/{case}", {"a.txt": b"changed"}, headers={"Idempotency-Key": "once"})

    assert names_on(acme, case) == ["a.txt", "b.txt", "a.txt"]
    assert len(stored_files()) == 3


def test_past_a_limit_nothing_is_added(acme, monkeypatch):
    monkeypatch.setattr(storing, "FILE_BYTES", 10)
    monkeypatch.setattr(storing, "FILES_PER_CASE", 2)

    assert add_with(acme, {"a": b"1", "b": b"x" * 11}, status=400)["code"] == "too_large"
    assert (acme.counts(), stored_files()) == ({}, set())
    case = add_with(acme, {"a": b"1"})
    assert attach(acme, f"/cases/{case}", {"b": b"2", "c": b"3"}, status=400)["code"] == "too_many_attachments"
    assert (names_on(acme, case), len(stored_files())) == (["a"], 1)


def test_a_malformed_upload_says_how_to_send_it(acme):
    path, file = f"/cases/{acme.add()}/attachments", ("a.txt", b"1")

    assert "curl -F file=@" in acme.post(path, {}, status=400)["detail"]
    assert "other" in acme.post(path, files={"file": file, "other": file}, status=400)["errors"]
    assert "note" in acme.post(path, files={"file": file}, data={"note": "x"}, status=400)["errors"]
    assert "case" in acme.post("/queues/tickets/cases", files={"file": file}, status=400)["errors"]
    assert "case" in acme.post("/queues/tickets/cases", files={"file": file}, data={"case": "{"}, status=400)["errors"]


def test_attachments_follow_their_case_s_visibility(acme, outsider):
    case = acme.add()
    [attachment] = attach(acme, f"/cases/{case}", {"a.txt": b"1"})
    path, viewer, operator = f"/attachments/{attachment['id']}", acme.teammate("viewer"), acme.teammate("operator")

    assert viewer.http.get(path).content == b"1"
    attach(viewer, f"/cases/{case}", {"b": b""}, status=403)
    viewer.call("DELETE", path, status=403)
    scoped(acme, "work").get(path, 403)
    acme.share("queues/tickets", restricted=True)
    for stranger in (outsider, operator):
        stranger.get(path, 404)
        stranger.get(f"/cases/{case}/attachments", 404)
        stranger.call("DELETE", path, status=404)
        attach(stranger, f"/cases/{case}", {"b": b""}, status=404)
    assert len(stored_files()) == 1


def test_a_worker_reads_and_writes_them_only_while_its_run_holds_the_case(acme, outsider):
    case, worker = add_with(acme, {"order.txt": b"Ten bolts"}), scoped(acme, "work")
    [foreign] = attach(acme, f"/cases/{acme.add('follow-ups')}", {"other.txt": b"x"})
    [run] = worker.claim()
    path, [order] = f"/runs/{run['id']}", run["attachments"]

    assert worker.get(f"{path}/attachments")["results"] == [order]
    assert worker.http.get(f"{path}/attachments/{order['id']}").content == b"Ten bolts"
    worker.get(f"{path}/attachments/{foreign['id']}", 404)
    outsider.get(f"{path}/attachments/{order['id']}", 404)
    attach(worker, path, {"receipt.txt": b"Sent"})
    assert acme.timeline(case)[-1]["run"] == run["id"]

    worker.settle(run["id"])
    assert attach(worker, path, {"late.txt": b"x"}, status=409)["code"] == "run_over"
    worker.get(f"{path}/attachments/{order['id']}", 409)
    assert names_on(acme, case) == ["order.txt", "receipt.txt"]


def test_a_run_passes_attachments_on_without_copying_them(acme):
    add_with(acme, {"a.txt": b"1", "b.txt": b"2"})
    run = acme.start()

    refusal = acme.post(f"/runs/{run}/cases", {"title": "X", "attachments": ["c.txt"]}, status=400)
    wishes = [{"title": "X", "attachments": wish} for wish in (True, ["b.txt"], None)]
    children = [each["id"] for each in acme.post(f"/runs/{run}/cases", {"cases": wishes})["cases"]]

    assert 'no attachment "c.txt"' in refusal["errors"]["add[0].attachments"][0]
    assert [names_on(acme, child) for child in children] == [["a.txt", "b.txt"], ["b.txt"], []]
    assert len(stored_files()) == 2


def test_a_producer_gives_its_input_s_attachments_to_cases_that_fit(acme):
    acme.apply("""
        queues: {bills: {schema: {required: [amount]}}}
        agents: {intake: {kind: worker, adds_to: [bills]}}
    """)
    with transaction.atomic():
        added = start_producer(
            actor=acme.actor, agent=Agent.objects.get(slug="intake"), new=NewCase(title="Mail"), source={}
        )
        attach_files(actor=acme.actor, case_id=added.id, files=[File(io.BytesIO(b"1"), "bill.pdf")])
    worker, bill = scoped(acme, "work"), {"title": "Bill", "attachments": True}
    [run] = worker.claim("intake")

    assert worker.http.get(f"/runs/{run['id']}/attachments/{run['attachments'][0]['id']}").content == b"1"
    assert "data.amount" in worker.post(f"/runs/{run['id']}/cases", bill, status=400)["detail"]
    [child] = worker.post(f"/runs/{run['id']}/cases", bill | {"data": {"amount": 1}})["cases"]
    assert names_on(acme, child["id"]) == ["bill.pdf"]


def test_bytes_go_once_no_case_has_them(acme):
    acme.apply("""
        queues: {mail: {}}
        agents:
          sorter:
            kind: rules
            consumes: [mail]
            adds_to: [tickets]
            rules: [{add: [{queue: tickets, title: Child, attachments: true}], complete: {}}]
    """)
    parent = add_with(acme, {"a.txt": b"1"}, "mail")
    dispatch_pass()
    [child] = acme.get("/queues/tickets/cases")["results"]

    for case, files_left in ((parent, 1), (child["id"], 0)):
        [attachment] = acme.get(f"/cases/{case}/attachments")["results"]
        assert acme.http.get(f"/attachments/{attachment['id']}").content == b"1"
        acme.call("DELETE", f"/attachments/{attachment['id']}")
        tidy()
        assert (len(stored_files()), Blob.objects.count()) == (files_left, files_left)
        assert acme.history(case)[-1] == "case.detached"


def test_a_rolled_back_upload_is_removed_a_day_later_and_nothing_else_is(acme):
    case = add_with(acme, {"kept.txt": b"1"})
    kept = stored_files()
    # As after a crash between the commit and the marker's removal.
    storing.storage().save(storing.marker_of(Blob.objects.get().id), File(io.BytesIO()))
    with suppress(RuntimeError), transaction.atomic():
        attach_files(actor=acme.actor, case_id=case, files=[File(io.BytesIO(b"2"), "lost.txt")])
        raise RuntimeError

    tidy()
    assert len(stored_files()) == 4
    let_pass("25h")
    tidy()
    assert stored_files() == kept


def test_a_storage_that_fails_adds_no_case_without_its_files(acme, tmp_path):
    (tmp_path / "files").touch()

    assert add_with(acme, {"a.txt": b"1"}, status=503)["code"] == "storage_unavailable"
    assert acme.counts() == {}
