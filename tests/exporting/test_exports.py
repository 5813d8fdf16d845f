import csv
import io
import socket
from contextlib import ExitStack

import pytest
from python_calamine import CalamineWorkbook

from casework.exporting import case_table, workbooks
from casework.exporting.writers import FORMATS, stream_rows
from core import jsontext, limits
from queues.models import Case
from tests.intake.uploads import imported
from tests.support.processes import Server
from workspaces.models import AuditEntry

CASES = rb"""{"cases": [
  {"title": "=1+1", "key": "007", "priority": "high", "labels": ["a", "b c"], "due_at": "2030-01-31T09:00:00.5Z",
   "data": {"id": 9007199254740993, "fee": 10.50, "zip": "01067", "e": "1E5", "na": "NA", "tiny": 0.00000010}},
  {"title": " two\r\n lines ", "labels": ["a,b", " c"], "data": {"zip": 1067, "fee": "10.50", "id": null, "na": ""}},
  {"title": "Total", "data": {"title": "own", "data.title": "x", "casework_types": 1, "rejected_line": "2"}},
  {"title": "Nested", "labels": ["[x]"], "data": {"lines": [{"z": 1.0, "a": []}], "ok": true, "e": 1E5, "n": -5}},
  {"title": "'=x", "key": " -1", "data": {"=cmd": "@SUM(A1)", "n": "-5", "zip": "'+1", "e": "\t=1", "na": "  "}},
  {"title": "Odd names", "data": {"": 1, " a ": "b", "na": "\u0001_x0041_\ud83d\ude00\r\u2028\"<&;"}},
  {"title": "Nothing"}
]}"""


@pytest.fixture
def acme(acme):
    acme.apply()
    return acme


def export(tenant, format, **filters):
    reply = tenant.http.get("/queues/tickets/export", params={"format": format} | filters)
    assert reply.status_code == 200, reply.text
    return reply.content


def kept(queue):
    fields = ("content__title", "content__key", "priority", "content__labels", "due_at", "content__data")
    return sorted(map(jsontext.dumps, Case.objects.filter(queue__slug=queue).values_list(*fields)))


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("columns", [2, case_table.DATA_COLUMNS])
def test_an_export_imports_again_to_the_same_cases(acme, format, columns, monkeypatch):
    monkeypatch.setattr(case_table, "DATA_COLUMNS", columns)
    acme.post("/queues/tickets/cases", content=CASES)
    assert imported(acme, export(acme, format), queue="follow-ups")["errors"] == []
    assert kept("follow-ups") == kept("tickets")
    assert imported(acme, export(acme, format), title_column="title", key_column="key")["duplicates"] == 2


def test_text_stays_text_in_a_spreadsheet(acme):
    acme.post("/queues/tickets/cases", content=CASES)
    cells = {
        cell for row in csv.reader(io.StringIO(export(acme, "csv").decode("utf-8-sig"), newline="")) for cell in row
    }
    assert {cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))} == {"-5"}

    [[header, *rows]] = sheets(export(acme, "xlsx"))
    first = dict(zip(header, rows[-1], strict=True))
    expected = {"title": "=1+1", "key": "007", "data.id": "9007199254740993", "fee": 10.5, "zip": "01067"}
    assert expected.items() <= first.items()


def test_an_edit_to_an_exported_table_is_imported(acme):
    acme.add(data={"n": 15, "note": "old"})
    imported(acme, export(acme, "csv").replace(b'"15"', b'"2.50"').replace(b'"old"', b'"new"'), queue="follow-ups")
    assert kept("follow-ups")[0].endswith('{"n":2.50,"note":"new"}]')


def test_a_cell_too_long_for_a_workbook_is_marked_and_not_imported_cut(acme):
    acme.add(data={"note": "😀" * 20_000})
    [error] = imported(acme, export(acme, "xlsx"))["errors"]
    assert "cut to fit" in error["detail"]


def test_rows_that_do_not_fit_one_sheet_go_on_in_the_next(monkeypatch):
    monkeypatch.setattr(workbooks, "SHEET_ROWS", 3)
    content = b"".join(stream_rows("xlsx", ["n"], [[n] for n in range(4)]))
    assert sheets(content) == [[["n"], [0], [1]], [["n"], [2], [3]]]


def test_an_export_has_every_page_of_the_filtered_list_and_is_audited(acme, monkeypatch):
    monkeypatch.setattr(limits, "PAGE", 3)
    ids = acme.add_many(8)
    acme.add(title="Other")
    acme.add("follow-ups", title="Case")
    acme.post(f"/cases/{ids.pop()}/cancel")
    viewer = acme.teammate("viewer")

    lines = export(viewer, "jsonl", status="pending", search="case").splitlines()

    assert [jsontext.loads(line)["id"] for line in lines] == ids[::-1]
    entry = AuditEntry.objects.get(action="cases.exported")
    assert (entry.user_id, entry.after) == (viewer.user.id, {"status": "pending", "search": "case", "format": "jsonl"})
    assert list(acme.get("/queues/tickets/export", format="pdf", status=400)["errors"]) == ["format"]


def test_downloads_that_nobody_reads_take_no_view_thread(acme, processes):
    acme.add_many(20, data={"note": "x" * 900_000})
    server = Server(processes, "web")
    request = (
        "GET /api/v1/queues/tickets/export?format=jsonl HTTP/1.1\r\n"
        f"Host: localhost\r\nAuthorization: Bearer {acme.key}\r\n\r\n"
    )
    with ExitStack() as readers:
        for _ in range(12):
            reader = readers.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            reader.sendall(request.encode())
            assert reader.recv(12) == b"HTTP/1.1 200"
        assert len(export(acme.at(server.url), "jsonl").splitlines()) == 20
    assert (server.stop(), "Traceback" in processes.output()) == (0, False)
