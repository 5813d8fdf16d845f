from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from casework.intake import drafts
from casework.intake.importing import import_pass
from casework.intake.models import FilePart, Import
from queues.models import Queue
from tests.intake.files import workbook
from tests.intake.uploads import stored
from tests.support.browser import client_of, expect_live, words
from tests.support.database import let_pass

QUEUE = "/w/acme/queues/tickets/"


def upload(client, content):
    return client.post(QUEUE, {"action": "import", "file": SimpleUploadedFile("orders.csv", content)})


def test_a_previewed_file_is_imported_once_however_often_it_is_started(desk, owner, viewer):
    page = upload(owner, b"ref,name\nK1,<b>One\nK1,One\nK2,Two,surplus\nK3,Three\n").url
    preview = owner.get(page, {"title_column": "name"})
    assert ("Import 4 rows" in words(preview), "<b>One" in preview.text) == (True, False)
    import_pass()
    assert desk.counts() == {}

    for _ in range(2):
        assert owner.post(page, {"action": "start", "key_column": ["ref"]}).url == page
    import_pass()

    assert "2 Added 1 Duplicates 1 Rejected" in words(viewer.get(page))
    assert b"surplus" in viewer.get(page + "rejected/").getvalue()
    assert "2 of 4 added" in words(viewer.get(QUEUE + "imports/"))
    assert not FilePart.objects.exists()


def test_a_refused_start_keeps_the_file_and_says_why(desk, owner):
    page = upload(owner, b"ref,name\nK1,One\n").url
    reply = owner.post(page, {"action": "start", "header_line": "nine"})
    assert (reply.status_code, 'id="start-header_line_error"' in reply.text) == (400, True)
    assert owner.post(page, {"action": "start"}).status_code == 302


def test_a_file_that_is_no_table_says_so(desk, owner):
    assert "This is a PDF" in words(upload(owner, b"%PDF-1.7"))
    assert "line 2 has a quote" in words(owner.get(upload(owner, b'a,b\nx,"y\n').url))


def test_a_draft_is_its_uploaders_alone_and_is_not_kept_for_ever(desk, owner, viewer, monkeypatch):
    monkeypatch.setattr(drafts, "DRAFTS_PER_MEMBER", 1)
    first, second = (upload(owner, b"title\nA\n").url for _ in range(2))
    assert [owner.get(page).status_code for page in (first, second, second + "rejected/")] == [404, 200, 404]
    assert client_of(desk.teammate("admin")).post(second, {"action": "start"}).status_code == 404
    assert upload(viewer, b"title\nA\n").status_code == 403
    let_pass("2d")
    import_pass()
    assert not Import.objects.exists()


def test_questions_are_answered_seeing_the_result_and_progress_is_live(watch):
    Queue.objects.update(schema={"properties": {"due": {"type": "string", "format": "date"}}})
    content = workbook(["note"], ["x"], Invoices=[["ref", "name", "Due"], ["A1", "Lee", "01/02/2026"], ["A2", "", ""]])
    page = watch("queues/tickets/")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Import").click()
    page.get_by_label("File", exact=True).set_input_files({"name": "a.xlsx", "mimeType": "", "buffer": content})
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Sheet").select_option("Invoices")
    expect(page.get_by_role("alert")).to_contain_text("1 February 2026 or 2 January 2026")
    page.get_by_label("Date order").select_option("day_first")
    table = page.get_by_role("region", name="Preview")
    expect(table).to_contain_text("2026-02-01")
    page.get_by_label("Title column").select_option("name")
    expect(table).to_contain_text("Will be rejected")
    for column, key in (("ref", "Key"), ("name", "A1|Lee")):
        page.get_by_role("checkbox", name=column).check()
        expect(table).to_contain_text(key)

    page.get_by_role("button", name="Import 2 rows").click()

    expect(page.locator("[data-region=progress]")).to_contain_text("0 of 2 rows")
    expect_live(page)
    import_pass()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 1 row").click()
    assert (download.value.suggested_filename, stored("key")) == ("a-rejected.xlsx", ["A1|Lee"])


def test_the_export_control_takes_the_lists_filters(desk, watch):
    desk.add(title="Lost card")
    desk.add(title="Other")
    page = watch("queues/tickets/?search=lost")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    content = download.value.path().read_text()
    assert ("Lost card" in content, "Other" in content) == (True, False)
