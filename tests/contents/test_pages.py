import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from casework.console.forms import fingerprint
from queues.models import Queue
from tests.contents.samples import FITTING, INVOICES, add_with, attach, names_on
from tests.support.browser import client_of, words
from tests.support.forms import form_on, send

QUEUE = "/w/acme/queues/invoices/"
FIELDS = f"{QUEUE}fields/"
HAND_WRITTEN = {
    "$comment": "From the ERP",
    "$defs": {"day": {"type": "string", "format": "date"}},
    "required": ["id", "iban"],
    "properties": {
        "iban": {"pattern": "^DE", "type": ["string", "null"], "x-mask": True},
        "due": {"$ref": "#/$defs/day"},
        "size": {"enum": [1, None, 2]},
        "lines": {"type": "array", "items": {"type": "object"}},
        "any": True,
        "never": False,
    },
    "dependentRequired": {"lines": ["due"]},
    "additionalProperties": {"type": "string"},
}


@pytest.fixture(autouse=True)
def _invoices(acme):
    acme.apply(INVOICES)


def typed(**values):
    return {f"field-{fingerprint([name])}": value for name, value in values.items()}


def rows(**changes):
    """Such as name_0="x"."""
    return {"schema.fields.{1}.{0}".format(*key.split("_")): value for key, value in changes.items()}


def schema():
    return Queue.objects.get(slug="invoices").schema


@pytest.fixture
def _hand_written(acme, _invoices):
    acme.call("PUT", "/queues/invoices/schema", {"schema": HAND_WRITTEN})


def test_the_add_form_types_its_fields_and_takes_files(acme, owner):
    values = typed(customer="007", amount="10.50", paid="false", seen="2030-01-31T09:00", lines='[{"sku": 1}]')
    extras = {"title": "Bill", "zone": "Asia/Tokyo", "file": [SimpleUploadedFile(n, b"1") for n in ("a.txt", "b.txt")]}

    case = send(owner, QUEUE, "add", values | extras).request["PATH_INFO"].split("/")[-2]

    data = '{"customer":"007","amount":10.50,"paid":false,"seen":"2030-01-31T09:00:00+09:00","lines":[{"sku":1}]}'
    assert data in acme.http.get(f"/cases/{case}").text
    assert names_on(acme, case) == ["a.txt", "b.txt"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"amount": "10,50"}, "Amount due Required Write a number"),
        ({"amount": "-1"}, "Amount due Required Use at least 0."),
        ({"amount": "1", "lines": "[{}]"}, "lines[0].sku: This is required."),
    ],
)
def test_a_refusal_stands_by_its_field_and_keeps_what_was_typed(acme, owner, values, message):
    reply = send(owner, QUEUE, "add", typed(customer="Acme", **values) | {"title": "Bill"})

    assert message in words(reply)
    assert typed(customer=["Acme"]).items() <= form_on(reply, "add").items()
    assert acme.counts("invoices") == {}


def test_the_list_has_columns_and_the_case_has_labels_in_order(acme, owner):
    body = b'{"title": "Bill", "data": {"extra": "x", "amount": 10.50, "customer": "<b>Acme</b>"}}'
    [case] = acme.post("/queues/invoices/cases", content=body)["cases"]

    listed, page = owner.get(QUEUE), owner.get(f"/w/acme/cases/{case['id']}/")

    assert "Case CustomerAmount dueDue onlevel" in words(listed)
    assert "<b>Acme</b>10.50" in words(listed)
    assert "Customer<b>Acme</b>Amount due10.50extrax" in words(page)


@pytest.mark.usefixtures("_hand_written")
def test_saving_untouched_changes_nothing_and_an_edit_changes_only_itself(owner):
    assert "Also kept: pattern ^DE, x-mask true" in words(owner.get(FIELDS))
    send(owner, FIELDS, "save")
    assert fingerprint(schema()) == fingerprint(HAND_WRITTEN)

    send(owner, FIELDS, "save", rows(name_0="account", type_0="date", label_1="Due", choices_2="1\r\n3\r\n"))

    properties = {name: node for name, node in HAND_WRITTEN["properties"].items() if name != "iban"} | {
        "account": {"pattern": "^DE", "x-mask": True, "type": ["string", "null"], "format": "date"},
        "due": {"$ref": "#/$defs/day", "title": "Due"},
        "size": {"enum": [1, 3, None]},
    }
    assert schema() == HAND_WRITTEN | {"properties": properties, "required": ["id", "account"]}


@pytest.mark.usefixtures("_hand_written")
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (rows(type_1="number"), "Other rules of the schema decide this."),
        (rows(name_3="items"), "Other rules of the schema name “lines”."),
        (rows(name_1="iban"), "Another field has this name."),
        (rows(name_0=" "), "Name this field"),
        (rows(choices_2="big"), "“big” is not of this field's type."),
        ({"schema.closed": "on"}, "Other rules of the schema decide this."),
        ({"seen": "stale"}, "Someone changed the fields"),
    ],
)
def test_an_edit_that_would_lose_something_is_refused(owner, changes, message):
    assert message in words(send(owner, FIELDS, "save", changes))
    assert schema() == HAND_WRITTEN


def test_a_file_overwrites_an_edit_from_the_browser_only_by_force(acme, owner):
    assert "not valid JSON" in words(send(owner, FIELDS, "source", {"schema": "{"}))
    send(owner, FIELDS, "source", {"schema": '{"required": ["a"]}'})

    assert acme.apply(INVOICES, status=409)["code"] == "edited_since"
    assert schema() == {"required": ["a"]}
    assert acme.apply(INVOICES, params={"force": "true"})["changed"]
    assert acme.apply("queues: {invoices: {schema: null}}")["changed"]


def test_viewers_read_but_change_nothing_and_strangers_see_nothing(acme, viewer, outsider):
    case = add_with(acme, {"a.txt": b"1"}, "invoices", data=FITTING)
    [attachment] = acme.get(f"/cases/{case}/attachments")["results"]
    page, download = f"/w/acme/cases/{case}/", f"/w/acme/attachments/{attachment['id']}/"

    assert "Amount due amountNumber, required" in words(viewer.get(FIELDS))
    assert b"".join(viewer.get(download)) == b"1"
    for path, action in ((FIELDS, "save"), (FIELDS, "source"), (page, "attach"), (page, "detach")):
        assert viewer.post(path, {"action": action, "attachment": attachment["id"]}).status_code == 403
    assert client_of(outsider).get(download.replace("acme", "rival")).status_code == 404
    acme.share("queues/invoices", restricted=True)
    assert [viewer.get(path).status_code for path in (FIELDS, download)] == [404, 404]


def test_people_see_attachments_and_labels_and_are_held_to_the_schema(acme, owner):
    acme.apply("agents: {team: {kind: people, consumes: [invoices]}}", params={"replace_trigger": "true"})
    case = add_with(acme, {"bill.pdf": b"1"}, "invoices", data=FITTING)
    opened = send(owner, "/w/acme/agents/team/work/", "take")
    path = opened.redirect_chain[-1][0]

    assert "bill.pdf" in words(opened)
    assert "Amount due Use at least 0." in words(send(owner, path, "work", typed(amount="-1") | {"ending": "complete"}))
    send(owner, path, "work", typed(paid="true") | {"ending": "complete"})
    assert acme.case(case)["data"] == FITTING | {"paid": True}


def test_whoever_answers_a_request_sees_attachments_and_labels(acme, owner):
    add_with(acme, {"bill.pdf": b"1"}, "invoices", data=FITTING)
    request = acme.post(f"/runs/{acme.start('clerk')}/requests", {"title": "Pay it?"})

    page = words(owner.get(f"/w/acme/requests/{request['id']}/"))

    assert "Amount due10" in page
    assert "Attachments bill.pdf" in page


def test_files_are_attached_seen_live_downloaded_and_removed_in_chromium(desk, watch):
    page = watch(f"cases/{(case := desk.add())}/")
    hostile = "<img src=x onerror=alert(1)>.html"

    attach(desk, f"/cases/{case}", {hostile: b"<script>alert(1)</script>"})
    with page.expect_download() as download:
        page.get_by_role("link", name=hostile).click()
    assert download.value.path().read_bytes() == b"<script>alert(1)</script>"

    page.get_by_role("button", name=f"Remove {hostile}").click()
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_text("removed an attachment")).to_be_visible()
    page.get_by_role("button", name="Attach files").click()
    page.get_by_label("Files", exact=True).set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"1"})
    page.get_by_role("button", name="Attach", exact=True).click()
    expect(page.get_by_role("link", name="a.txt")).to_be_visible()
    assert names_on(desk, case) == ["a.txt"]


def test_fields_are_made_and_ordered_in_chromium(desk, web, window):
    window.sign_in(desk, web)
    page = window.page
    page.goto(f"{web.url}/w/acme/queues/tickets/fields/")

    for name, type in (("plan", "Text"), ("seats", "Whole number")):
        page.get_by_role("button", name="Add a field").click()
        page.get_by_label("Name", exact=True).last.fill(name)
        page.get_by_label("Type", exact=True).last.select_option(label=type)
    page.get_by_label("Choices").first.fill("Basic\nPro")
    page.get_by_label("Required").last.check()
    page.get_by_role("button", name="Move this item up").last.click()
    page.get_by_role("button", name="Save fields").click()

    expect(page.get_by_text("Saved.")).to_be_visible()
    saved = desk.get("/queues/tickets/schema")["schema"]
    assert list(saved["properties"].items()) == [
        ("seats", {"type": "integer"}),
        ("plan", {"type": "string", "enum": ["Basic", "Pro"]}),
    ]
    assert saved["required"] == ["seats"]
