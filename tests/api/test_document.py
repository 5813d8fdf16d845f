import jsonschema_rs
import pytest
import schemathesis
from django.test import Client

from casework.api.declaring import declared_by
from casework.api.openapi.document import METHODS, calls, document
from casework.api.urls import ROUTES
from tests.support.contract import mismatches


def operations():
    return [operation for methods in document()["paths"].values() for operation in methods.values()]


def test_every_handler_is_declared_with_a_summary_and_a_name_of_its_own():
    handlers = {
        (route, method): getattr(endpoint, method, None) for route, endpoint in ROUTES.items() for method in METHODS
    }
    assert [call for call, handler in handlers.items() if handler and not declared_by(handler)] == []
    assert [call.operation.name for call in calls() if not call.operation.text] == []
    assert len({operation["operationId"] for operation in operations()}) == len(operations())


def test_the_document_is_valid_openapi_and_needs_no_key():
    served = Client(headers={"host": "localhost"}).get("/api/v1/openapi.json").json()

    schemathesis.openapi.from_dict(served).validate()
    for schema in served["components"]["schemas"].values():
        jsonschema_rs.meta.validate(schema)
    assert served == document()


def test_no_two_shapes_share_a_name():
    # Pydantic would tell them apart by their modules' paths, which generated clients would then show.
    assert [name for name in document()["components"]["schemas"] if not name.isalnum()] == []


def test_every_json_body_and_reply_has_an_example_that_fits_its_schema():
    faults = {}
    for operation in operations():
        for part in (operation.get("requestBody", {}), *operation["responses"].values()):
            if described := part.get("content", {}).get("application/json"):
                faults[operation["operationId"]] = [
                    *faults.get(operation["operationId"], ()),
                    *mismatches(described["schema"], described["example"]),
                ]
    assert {name: found for name, found in faults.items() if found} == {}


def test_every_list_takes_a_limit_and_a_cursor():
    lists = [
        call.operation
        for call in calls()
        if "next" in getattr(getattr(call.operation.reply, "__origin__", None), "__annotations__", ())
    ]
    assert len(lists) > 20
    assert [
        each.name for each in lists if not (each.query and {"limit", "cursor"} <= each.query.model_fields.keys())
    ] == []


def test_a_reply_that_strays_from_the_document_fails_the_test_that_got_it(acme, monkeypatch):
    monkeypatch.setattr("casework.api.requests.describe_member", lambda member: {"surprise": 1})
    with pytest.raises(AssertionError, match="does not match its shape"):
        acme.get("/me")
