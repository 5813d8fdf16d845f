import pytest

from casework.intake.models import Import, ImportChunk
from core import limits
from queues.models import Queue
from tests.intake.files import workbook
from tests.intake.uploads import finish_imports, imported, numbered, progress, rejected_rows, stored, upload
from workspaces.models import ApiKey, AuditEntry

WINDOWS_FILE = b"ref;name;amount\r\nA1;M\xfcller \x80;1.234,50\r\n"


def only_case(tenant):
    [case] = tenant.get("/queues/tickets/cases")["results"]
    return case


def test_an_upload_becomes_cases_that_say_where_they_came_from(acme):
    clerk = acme.teammate("operator")
    started = upload(clerk, "ref,Title\nA1,Lost card\n", key_column="ref")
    assert (started["status"], started["rows"], started["created"]) == ("running", 1, 0)

    finish_imports()

    assert progress(acme, started) == started | {"status": "done", "created": 1}
    case = only_case(acme)
    assert (case["title"], case["key"]) == ("Lost card", "A1")
    [event] = acme.timeline(case["id"])
    assert event["actor"].startswith(clerk.user.email)
    assert event["detail"] == {"import": started["id"], "file": "cases.csv"}
    assert not ImportChunk.objects.exists()


def test_cells_stay_text_in_their_order(acme):
    imported(acme, 'z,y,x,w,v\n007,01067,1E5,NA,"1.234,50"\n')
    assert list(only_case(acme)["data"].items()) == list(
        zip("zyxwv", ["007", "01067", "1E5", "NA", "1.234,50"], strict=True)
    )


def test_keys_used_before_or_earlier_in_the_file_are_duplicates(acme):
    acme.add(key="K1")
    results = [imported(acme, "ref\nK1\nK2\nK2\nK3\n", key_column="ref") for _ in range(2)]
    assert [(result["created"], result["duplicates"]) for result in results] == [(2, 2), (0, 4)]
    assert stored("key") == ["K1", "K2", "K3"]


def test_the_file_that_german_excel_saves_reads_right_unasked(acme):
    imported(acme, WINDOWS_FILE)
    assert only_case(acme)["data"] == {"ref": "A1", "name": "Müller €", "amount": "1.234,50"}


def test_bad_rows_are_rejected_by_line_and_the_others_go_in(acme):
    bad = {
        ",K2,": "no title",
        "B, ,": "no key",
        "C,K3,x,y": "4 cells",
        "D,K4,a\0b": 'In "note": Remove the NUL',
        f"E,{'k' * 256},": "255 characters",
        f"F,K5,{'x' * limits.DATA_BYTES}": "bytes",
    }
    result = imported(acme, "\n".join(["title,ref,note", 'A,K1,"two\nlines"', *bad, "G,K6,"]), key_column="ref")

    assert (result["status"], result["rows"], result["created"], result["rejected"]) == ("done", 8, 2, 6)
    assert [error["line"] for error in result["errors"]] == [4, 5, 6, 7, 8, 9]
    for error, words in zip(result["errors"], bad.values(), strict=True):
        assert words in error["detail"]
    assert stored("title") == ["A", "G"]


def test_every_rejected_row_is_counted_though_the_list_is_capped(acme):
    result = imported(acme, "title,note\n" + ",x\n" * (limits.IMPORT_ERRORS + 5))
    assert (result["status"], result["rejected"]) == ("done", limits.IMPORT_ERRORS + 5)
    assert len(result["errors"]) == limits.IMPORT_ERRORS
    assert rejected_rows(acme, result).count(b"no title") == limits.IMPORT_ERRORS + 5


def test_a_fault_at_the_end_of_a_long_file_stores_nothing(acme):
    assert "line 2,502" in upload(acme, numbered(2_500) + '"open', status=400)["errors"]["file"][0]
    assert not Import.objects.exists()


FILE = ("file", ("cases.csv", b"title\nA\n"))


@pytest.mark.parametrize(
    ("sent", "field"),
    [
        ({"json": {"file": "title"}}, "file"),
        ({"files": [("upload", FILE[1])]}, "file"),
        ({"files": [FILE, FILE]}, "file"),
        ({"files": [FILE, ("other", FILE[1])]}, "other"),
        ({"files": [FILE], "data": {"key_colum": "title"}}, "key_colum"),
        ({"files": [FILE], "data": {"sheet": ["a", "b"]}}, "sheet"),
        ({"files": [FILE], "data": {"key_column": "a\0"}}, "key_column[0]"),
        ({"files": [FILE], "params": {"key_column": "title"}}, "key_column"),
    ],
)
def test_a_malformed_request_is_refused_by_field(acme, sent, field):
    assert list(acme.post("/queues/tickets/imports", status=400, **sent)["errors"]) == [field]
    assert not Import.objects.exists()


def test_an_idempotency_key_makes_a_repeated_upload_one_import(acme):
    headers = {"Idempotency-Key": "monday"}
    assert upload(acme, numbered(2), headers=headers) == upload(acme, numbered(2), headers=headers)
    upload(acme, numbered(3), headers=headers, status=409)
    finish_imports()
    assert acme.counts() == {"pending": 2}


def test_another_workspace_finds_neither_the_queue_nor_the_import(acme, outsider):
    started = upload(acme, numbered(1))
    upload(outsider, numbered(1), status=404)
    outsider.get(f"/imports/{started['id']}", status=404)


def test_a_viewer_may_watch_an_import_but_not_start_one(acme):
    viewer = acme.teammate("viewer")
    upload(viewer, numbered(1), status=403)
    assert progress(viewer, upload(acme, numbered(1)))["status"] == "running"


def test_a_preview_shows_the_question_and_then_the_cases_and_stores_nothing(acme):
    Queue.objects.update(schema={"properties": {"amount": {"type": "number"}}})
    files = {"file": ("a.csv", b"ref;part;Amount\nA1;x;1.234\n;y;2\n")}
    asked = acme.post("/queues/tickets/imports/preview", files=files)
    assert (asked["question"]["code"], asked["columns"]) == ("unclear_decimal_mark", ["ref", "part", "Amount"])

    answers = {"decimal_mark": "comma", "key_column": ["ref", "part"]}
    shown = acme.post("/queues/tickets/imports/preview", files=files, data=answers)
    first, second = shown["sample"]
    assert (shown["question"], shown["rows"], shown["delimiter"]) == (None, 2, "semicolon")
    assert (first["case"]["key"], first["case"]["data"]["amount"]) == ("A1|x", 1234)
    assert (second["line"], second["case"], "no title" in second["error"]) == (3, None, True)
    assert not Import.objects.exists()


def test_rejected_rows_can_be_mended_and_uploaded_again(acme):
    first = imported(acme, b"ref;note\r\nA1;ok\r\n;=M\xfcller\r\nA3;a;b\r\nA4;ok\r\nA5;ok\r\n")
    download = rejected_rows(acme, first).decode()
    assert '"3";"This row has no title.' in download
    assert "'=Müller" in download
    assert imported(acme, download)["rejected"] == 2

    mended = imported(acme, download.replace(';"";"\'=', ';"A2";"\'=').replace('"a";"b"', '"a;b"'))

    assert (mended["created"], mended["rejected"]) == (2, 0)
    assert stored("data")[3:] == [{"ref": "A2", "note": "=Müller"}, {"ref": "A3", "note": "a;b"}]
    assert AuditEntry.objects.filter(action="import.rejected_rows_downloaded").count() == 1


@pytest.mark.parametrize(
    ("content", "data"),
    [
        (workbook(["ref", "note", "n"], [None, "@x", (1.5, "0.00")]), {"ref": "", "note": "@x", "n": "1.50"}),
        ('{"ref": "", "note": "@x", "n": [1]}\n{broken\n', {"ref": "", "note": "@x", "n": [1]}),
    ],
    ids=["xlsx", "jsonl"],
)
def test_rejected_rows_come_back_in_their_own_format(acme, content, data):
    download = rejected_rows(acme, imported(acme, content))
    imported(acme, download, title_column="note")
    assert stored("data") == [data]


def test_a_key_that_may_only_add_follows_its_own_imports_and_nothing_else(acme):
    feeder = acme.teammate("operator")
    ApiKey.objects.filter(membership=feeder.membership).update(scopes=["add"])
    others, own = upload(acme, numbered(1)), imported(feeder, "title,n\nA,1\n,2\n")

    assert (own["created"], b"no title" in rejected_rows(feeder, own)) == (1, True)
    assert [each["id"] for each in feeder.get("/queues/tickets/imports")["results"]] == [own["id"]]
    assert len(acme.get("/queues/tickets/imports")["results"]) == 2
    feeder.get(f"/imports/{others['id']}", status=404)
    feeder.get(f"/imports/{others['id']}/rejected", status=404)
    feeder.post(f"/imports/{others['id']}/cancel", status=404)
    feeder.get("/queues/tickets/export", status=403)


def test_a_restricted_queue_hides_its_imports_and_exports(acme, outsider):
    started = upload(acme, numbered(1))
    Queue.objects.update(restricted=True)
    for stranger in (acme.teammate("operator"), outsider):
        for path in ("imports/{}", "imports/{}/rejected", "queues/tickets/imports", "queues/tickets/export"):
            stranger.get("/" + path.format(started["id"]), status=404)
        stranger.post(f"/imports/{started['id']}/cancel", status=404)
        stranger.post("/queues/tickets/imports/preview", files=[FILE], status=404)
