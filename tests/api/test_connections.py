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
