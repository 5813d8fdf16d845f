import pytest

from agents.connections.models import Connection
from agents.connections.secrets import unseal
from workspaces.models import AuditEntry

MODEL = {"kind": "model", "provider": "openai-compatible", "url": "https://models.example/v1", "model": "m"}


def put(tenant, status=None, **fields):
    return tenant.call("PUT", "/connections/main", MODEL | fields, status=status)


def test_a_secret_is_encrypted_and_never_shown_again(acme):
    replies = [put(acme, secret="sk-hidden"), acme.get("/connections/main"), acme.get("/connections")]

    stored = [*Connection.objects.values(), *AuditEntry.objects.values()]
    assert "sk-hidden" not in repr([replies, stored])
    assert replies[1]["has_secret"]
    assert unseal(Connection.objects.get().sealed_secret) == "sk-hidden"


def test_a_stored_secret_stays_for_the_same_host_but_never_follows_to_another(acme):
    put(acme, secret="sk-hidden")

    assert put(acme, model="newer", url="https://models.example/v2")["has_secret"]
    for url in ("https://other.example/v1", "http://models.example/v1", "https://models.example:8443/v1"):
        assert list(put(acme, 400, url=url)["errors"]) == ["secret"]
    assert not put(acme, url="https://other.example/v1", secret="")["has_secret"]


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"url": None}, "url"),
        ({"url": "models.example"}, "url"),
        ({"url": "file:///etc/hosts"}, "url"),
        ({"url": "https://models.example:port"}, "url"),
        ({"url": "https://me:pw@models.example"}, "url"),
        ({"url": "https://models.example?key=1"}, "url"),
        ({"url": "http://127.0.0.2/v1"}, "url"),
        ({"provider": "other"}, "provider"),
        ({"provider": "anthropic", "url": None}, "secret"),
        ({"secret": "two\nlines"}, "secret"),
    ],
)
def test_a_bad_connection_names_its_field_and_is_not_stored(acme, fields, field):
    assert list(put(acme, 400, **fields)["errors"]) == [field]
    assert not Connection.objects.exists()


MCP = {"kind": "mcp", "url": "https://tools.example/mcp"}
SMTP = {"kind": "smtp", "host": "smtp.example", "from": "a@acme.example", "username": "a"}


def operation(path="/x", method="GET", *parameters):
    one = {"name": "find", "method": method, "path": path, "parameters": list(parameters)}
    return {"kind": "http", "url": "https://erp.example", "operations": [one]}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ([], "body"),
        ({"kind": "ftp"}, "kind"),
        (MCP | {"url": "server.py"}, "url"),
        (MCP | {"auth": "header"}, "header"),
        (MCP | {"auth": "header", "header": "Host"}, "header"),
        (MCP | {"calls_per_second": 0}, "calls_per_second"),
        (MCP | {"calls_per_second": True}, "calls_per_second"),
        (MCP | {"timeout": "1h"}, "timeout"),
        (MODEL | {"prices": {"input": -1, "output": 1}}, "prices.input"),
        (SMTP, "secret"),
        (SMTP | {"host": "127.0.0.2"}, "host"),
        (SMTP | {"host": "smtp.example:25"}, "host"),
        (SMTP | {"from": "a@acme.example\nBcc: b@acme.example"}, "from"),
        *((operation(path), "operations[0].path") for path in ("@other.example", "//other.example", "/../x", "/x?a=1")),
        (operation("/{id}"), "operations[0]"),
        (operation("/x", "GET", {"name": "a", "in": "body"}), "operations[0]"),
        (operation("/x", "GET", {"name": "Host", "in": "header"}), "operations[0].parameters[0]"),
        (operation("/x", "GET", {"name": "authorization", "in": "header"}), "operations"),
    ],
)
def test_a_bad_connection_of_any_kind_names_its_field(acme, body, field):
    assert list(acme.call("PUT", "/connections/main", body, status=400)["errors"]) == [field]
    assert not Connection.objects.exists()


def test_a_connections_kind_never_changes(acme):
    put(acme)

    assert list(acme.call("PUT", "/connections/main", MCP, status=400)["errors"]) == ["kind"]


def test_a_stored_password_follows_neither_another_host_nor_the_end_of_tls(acme):
    saved = acme.call("PUT", "/connections/mail", SMTP | {"secret": "hidden"})
    assert (saved["tls"], saved["port"]) == ("starttls", 587)

    for change in ({"host": "other.example"}, {"port": 2525}, {"tls": "none", "port": 587}):
        assert list(acme.call("PUT", "/connections/mail", SMTP | change, status=400)["errors"]) == ["secret"]
    assert acme.call("PUT", "/connections/mail", SMTP | {"from": "b@acme.example"})["has_secret"]
