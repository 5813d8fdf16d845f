from pathlib import Path

import pytest

from agents.connections.outcomes import ToolRefused
from core import jsontext
from tests.connections.calls import call

BILLING = Path(__file__).with_name("billing.yaml").read_bytes()


def body_of(schema, **schemas):
    operation = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
    return {"openapi": "3.1.0", "paths": {"/x": {"post": operation}}, "components": {"schemas": schemas}}


def test_listed_operations_can_be_saved_and_called_as_they_are(acme, service):
    found = acme.post("/openapi/operations", content=BILLING)
    acme.call("PUT", "/connections/erp", {"kind": "http", "url": service.url, "operations": found["operations"]})

    call("get_accounts_id", id="007", view="full")
    call("accounts_update", id="007", body_id=8, limit=None, parent={"id": 1})
    with pytest.raises(ToolRefused, match=r"limit: Use more than 0\.5"):
        call("accounts_update", id="007", body_id=8, limit=0)

    assert [(request.method, request.target, request.body) for request in service.requests] == [
        ("GET", "/accounts/007?view=full", b""),
        ("PUT", "/accounts/007", b'{"id":8,"limit":null,"parent":{"id":1}}'),
    ]
    assert found["url"] == "https://billing.example/v1"
    assert [(each["path"], "only JSON" in each["reason"]) for each in found["skipped"]] == [("/statements", True)]


def test_a_reference_to_another_file_is_not_fetched(acme, service):
    found = acme.post("/openapi/operations", body_of({"$ref": f"{service.url}/schema"}))

    assert ("another file" in found["skipped"][0]["reason"], service.requests) == (True, [])


def test_references_cannot_blow_a_small_document_up(acme):
    def level(n):
        return {"properties": {f"p{each}": {"$ref": f"#/components/schemas/s{n + 1}"} for each in range(30)}}

    found = acme.post("/openapi/operations", body_of(level(0), **{f"s{n}": level(n) for n in range(1, 20)}))

    assert len(found["operations"]) == 1
    assert len(jsontext.encode(found)) < 200_000


@pytest.mark.parametrize("source", [b"", b"[1]", b'{"swagger": "2.0"}', b"a: [", b"\xff\xfe"])
def test_what_is_no_openapi_document_is_refused(acme, source):
    assert list(acme.post("/openapi/operations", content=source, status=400)["errors"]) == ["body"]


@pytest.mark.parametrize("junk", [None, 7, "x", [], [[]], [{"$ref": 1}], {"$ref": "#/paths"}, {"type": {}, "in": []}])
def test_junk_anywhere_in_a_document_is_no_server_error(acme, junk):
    names = ("type", "properties", "items", "required", "enum", "allOf", "anyOf", "minimum", "description")
    parameter = {"name": junk, "in": "query", "schema": junk}
    for document in (
        {"paths": junk, "servers": junk},
        {"paths": {"/a": junk, "/b": {"get": junk, "parameters": junk}}},
        {"paths": {"/a": {"post": {"operationId": junk, "parameters": [junk, parameter], "requestBody": junk}}}},
        body_of({"properties": {"a": junk, "b": dict.fromkeys(names, junk)}}),
    ):
        acme.post("/openapi/operations", {"openapi": "3.0.0"} | document)
