from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.connections.models import Connection
from agents.connections.secrets import unseal
from core import jsontext
from tests.connections.calls import stored
from tests.support.browser import client_of, words
from tests.support.forms import send

BILLING = Path(__file__).with_name("billing.yaml").read_bytes()


@pytest.fixture
def owner(acme):
    return client_of(acme)


@pytest.fixture
def erp(acme):
    operations = acme.post("/openapi/operations", content=BILLING)["operations"]
    body = {"kind": "http", "url": "https://erp.example", "secret": "sk-hidden", "operations": operations}
    acme.call("PUT", "/connections/erp", body)


def save(client, path, fields, prefix="connection", **own):
    return client.post(f"/w/acme/{path}", {"action": "save"} | {f"{prefix}.{k}": v for k, v in fields.items()} | own)


def test_an_mcp_server_is_added_tested_and_shows_its_tools(owner, bank):
    page = save(owner, "new-connection/?kind=mcp", {"url": bank.url}, slug="bank", secret="sk-hidden").url
    assert "Not listed yet" in words(owner.get(page))

    tested = owner.post(page, {"action": "test"}, follow=True)
    assert "look_up_account Only reads" in words(tested)
    assert "sk-hidden" not in tested.text + owner.get(f"{page}edit/").text

    bank.refuse_with = 401
    assert "The test failed. The service wants a valid secret" in words(owner.post(page, {"action": "test"}))


def test_models_and_mail_are_added_by_form(owner):
    model = {
        "provider": "openai",
        "model": "m",
        "prices.input": "0.10",
        "prices.output": "2",
        "calls_per_second": "0.5",
    }
    save(owner, "new-connection/?kind=model", model, slug="main", secret="sk-hidden")
    mail = {"host": "smtp.example", "tls": "tls", "from": "a@acme.example", "allowed_domains": "a.example, b.example"}
    save(owner, "new-connection/?kind=smtp", mail, slug="mail")

    assert jsontext.dumps(stored("main").settings["prices"]) == '{"input":0.10,"output":2}'
    assert (stored("mail").settings["port"], stored("mail").settings["allowed_domains"][1]) == (465, "b.example")
    assert "$0.10 in" in words(owner.get("/w/acme/connections/main/"))


def test_a_refusal_keeps_what_was_typed_but_not_the_secret(owner):
    reply = save(owner, "new-connection/", {"url": "nowhere", "calls_per_second": "few"}, slug="a", secret="sk-hidden")

    assert reply.status_code == 400
    assert all(text in reply.text for text in ('value="nowhere"', "Write a whole http", "This must be a number"))
    assert "sk-hidden" not in reply.text


def test_a_new_connection_never_replaces_one(owner, erp):
    reply = save(owner, "new-connection/?kind=http", {"url": "https://erp.example/v2"}, slug="erp")

    assert "There is already a connection" in words(reply)


@pytest.mark.parametrize("slug", ["", "No good", "a\0"])
def test_a_bad_slug_is_refused(owner, slug):
    assert save(owner, "new-connection/", {"url": "https://tools.example"}, slug=slug).status_code == 400
    assert not Connection.objects.exists()


def test_editing_keeps_the_operations_and_keeps_the_secret_only_for_its_host(owner, erp):
    save(owner, "connections/erp/edit/", {"url": "https://erp.example/v2"})
    assert (unseal(stored("erp").sealed_secret), len(stored("erp").settings["operations"])) == ("sk-hidden", 2)

    assert "The host has changed" in words(save(owner, "connections/erp/edit/", {"url": "https://other.example"}))
    save(owner, "connections/erp/edit/", {"url": "https://other.example"}, forget="on")
    assert stored("erp").sealed_secret == ""


def test_operations_are_picked_from_an_uploaded_document(acme, owner):
    acme.call("PUT", "/connections/erp", {"kind": "http", "url": "https://erp.example"})
    page = "/w/acme/connections/erp/openapi/"

    listed = owner.post(page, {"action": "upload", "file": SimpleUploadedFile("billing.yaml", BILLING)})
    owner.post(page, {"action": "pick", "operation": listed.context["page"].offered[1]["value"]})

    assert "1 cannot be used" in words(listed)
    assert [each["name"] for each in stored("erp").settings["operations"]] == ["accounts_update"]
    assert "not an OpenAPI 3" in words(owner.post(page, {"action": "upload", "file": SimpleUploadedFile("a", b"a")}))


def test_an_operation_is_edited_without_losing_its_bounds_and_can_be_removed(owner, erp):
    path = "connections/erp/operation/?name=accounts_update"
    before = stored("erp").settings["operations"][1]["parameters"][2]
    fields = {"name": "accounts_update", "method": "POST", "path": "/limits", "parameters": ["2", "n1"]}
    fields |= {f"parameters.2.{name}": before[name] for name in ("name", "in", "type")}
    fields |= {f"parameters.n1.{k}": v for k, v in {"name": "why", "in": "query", "type": "string"}.items()}

    save(owner, path, fields | {"parameters.n1.choices": "late\r\nlost"}, "operation")

    kept, added = stored("erp").settings["operations"][1]["parameters"]
    assert (kept, added["schema"]) == (before, {"enum": ["late", "lost"]})
    assert "Add a path parameter" in words(save(owner, path, {**fields, "path": "/{id}"}, "operation"))
    owner.post(f"/w/acme/{path}", {"action": "remove"})
    assert len(stored("erp").settings["operations"]) == 1


def test_only_admins_test_or_change_a_connection(acme, erp):
    builder = client_of(acme.teammate("builder"))

    assert "Test connection" not in builder.get("/w/acme/connections/erp/").text
    for path, action in (("", "test"), ("edit/", "save"), ("operation/", "save"), ("openapi/", "pick")):
        assert builder.post(f"/w/acme/connections/erp/{path}", {"action": action}).status_code == 403


def test_an_old_tab_does_not_undo_a_later_change(owner, erp):
    path = "/w/acme/connections/erp/edit/"
    old_tab = owner.get(path)
    send(owner, path, "save", {"connection.calls_per_second": "2"})

    assert "since you opened it" in words(send(owner, path, "save", opened=old_tab))
    assert stored("erp").settings["calls_per_second"] == 2
