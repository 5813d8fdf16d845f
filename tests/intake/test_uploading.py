import pytest

from casework.intake.models import Import, ImportChunk
from core import limits
from tests.intake.uploads import finish_imports, imported, numbered, progress, stored, upload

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
    assert (event["actor"], event["detail"]) == (clerk.user.email, {"import": started["id"], "file": "cases.csv"})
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


def test_a_windows_file_gets_a_question_and_then_reads_right(acme):
    question = upload(acme, WINDOWS_FILE, status=400)
    [message] = question["errors"]["encoding"]
    assert question["code"] == "unknown_encoding"
    assert "Line 2" in message
    assert "A1;Müller €;1.234,50" in message

    imported(acme, WINDOWS_FILE, encoding="windows-1252")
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
    result = upload(acme, "title,note\n" + ",x\n" * (limits.IMPORT_ERRORS + 5))
    assert (result["status"], result["rejected"]) == ("done", limits.IMPORT_ERRORS + 5)
    assert len(result["errors"]) == limits.IMPORT_ERRORS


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
        ({"files": [FILE], "data": {"key_column": ["a", "b"]}}, "key_column"),
        ({"files": [FILE], "data": {"key_column": "a\0"}}, "key_column"),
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
