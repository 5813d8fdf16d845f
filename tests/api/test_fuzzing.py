"""Schemathesis against real rows. Each call is rolled back, so that the next finds its run open and its key valid.

For a longer hunt: FUZZ_EXAMPLES=300 FUZZ_SEED=2 pytest tests/api/test_fuzzing.py --timeout=0 -s
"""

import os
import socket
from contextlib import contextmanager

import hypothesis
import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, connection, transaction
from hypothesis import strategies
from schemathesis import GenerationMode, checks
from schemathesis.core.failures import FailureGroup

from casework.api import rate_limits
from casework.api.openapi.document import document
from core import addresses
from tests.api.stocked import FILE, path_parameters, stock

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))
SEED = int(os.environ.get("FUZZ_SEED", "1"))


@pytest.fixture(autouse=True)
def _no_network(monkeypatch, settings):
    tried = []

    async def not_found(host, port):
        raise socket.gaierror("Name or service not known")

    def refuse(*arguments, **options):
        tried.append(arguments)
        raise OSError("These tests contact nothing.")

    settings.PRIVATE_HOSTS = []
    monkeypatch.setattr(addresses, "lookup", not_found)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert tried == []


@pytest.fixture
def stocked(acme, monkeypatch):
    monkeypatch.setattr(rate_limits, "COSTLY_CALLS_PER_MINUTE", 10**6)
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield stock(acme)
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def operations():
    return [(path, method, each) for path, methods in document()["paths"].items() for method, each in methods.items()]


def content_of(operation):
    return operation.get("requestBody", {}).get("content", {})


def example_call(acme, stocked, path, method, operation, **options):
    if described := content_of(operation).get("application/json"):
        options["json"] = described["example"]
    elif content_of(operation):
        options["files"] = FILE
    if path == "/lineage":
        options["params"] = {"case": stocked["cases"]["id"]} | options.get("params", {})
    return acme.http.request(method, path.format(**path_parameters(stocked, path, operation)), **options)


def test_every_call_succeeds_with_its_example_and_every_post_can_be_repeated(acme, stocked):
    faults = {}
    for path, method, operation in operations():
        with rolled_back():
            first = example_call(acme, stocked, path, method, operation, headers={"Idempotency-Key": "once"})
            if not first.is_success:
                faults[operation["operationId"]] = first.text
            elif method == "post":
                again = example_call(acme, stocked, path, method, operation, headers={"Idempotency-Key": "once"})
                differing = {name for name, value in first.json().items() if again.json().get(name) != value}
                if again.status_code != first.status_code or differing - {"secret", "url", "mailed"}:
                    faults[operation["operationId"]] = again.text
    assert faults == {}


def test_every_call_refuses_an_unknown_field_in_its_url_or_body(acme, stocked):
    accepted = []
    for path, method, operation in operations():
        url = path.format(**path_parameters(stocked, path, operation))
        with rolled_back():
            replies = [example_call(acme, stocked, path, method, operation, params={"surprise": 1})]
            if method != "get" and path != "/openapi/operations":
                example = content_of(operation).get("application/json", {}).get("example", {})
                replies.append(acme.http.request(method, url, json=example | {"surprise": 1}))
        accepted += [operation["operationId"] for reply in replies if reply.status_code != 400]
    assert accepted == []


def edges(schema):
    """Values that a random search seldom tries, and that PostgreSQL cannot hold."""
    schema = schema.get("anyOf", [schema])[0]
    if schema.get("format") == "date-time":
        return ["0001-01-01T00:00:00+23:00", "9000-12-31T23:59:59Z"]
    if schema.get("type") == "array":
        return [[each] for each in edges(schema["items"])]
    by_type = {"integer": [2**64], "number": [1e308], "string": ["\0"], "object": [{"\0": 1}, {"a": ["\0"]}]}
    return [] if "enum" in schema else by_type.get(str(schema.get("type")), [])


def test_no_field_at_its_edge_causes_an_error(acme, stocked):
    errors = []
    for path, method, operation in operations():
        url = path.format(**path_parameters(stocked, path, operation))
        body = content_of(operation).get("application/json", {})
        shape = document()["components"]["schemas"].get(body.get("schema", {}).get("$ref", "").rpartition("/")[2], {})
        in_query = [each for each in operation.get("parameters", ()) if each.get("in") == "query"]
        tries = [{"params": {each["name"]: edge}} for each in in_query for edge in edges(each["schema"])]
        for name, schema in shape.get("properties", {}).items():
            tries += [{"json": body["example"] | {name: edge}} for edge in edges(schema)]
        for options in tries:
            with rolled_back():
                if acme.http.request(method, url, **options).is_server_error:
                    errors.append((operation["operationId"], options))
    assert errors == []


def near_the_example(case, example):
    """Wholly made-up bodies seldom name a real queue or agent, so try each of their fields in the example too."""
    if isinstance(case.body, dict) and example:
        for name, value in list(case.body.items())[:3]:
            yield case.operation.Case(
                path_parameters=case.path_parameters, body=example | {name: value}, media_type=case.media_type
            )


def is_forgiven(case):
    """A batch of settles refuses each bad ending in its own result. A blank body or form field counts as left out."""
    is_form = case.media_type == "multipart/form-data" and isinstance(case.body, dict)
    parts = case.body.values() if is_form else [case.body] * isinstance(case.body, bytes)
    values = [each for part in parts for each in (part if isinstance(part, list) else [part])]
    return case.path == "/runs/settle" or any(isinstance(each, str | bytes) and not each.strip() for each in values)


def fuzz(acme, target, parameters, example):
    """The first failure of each kind."""
    failures = {}
    conformance = [
        checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_headers_conformance,
        checks.response_schema_conformance,
    ]

    def call(case, wanted):
        with rolled_back():
            response = case.call(base_url="http://localhost/api/v1", headers={"Authorization": f"Bearer {acme.key}"})
            if response.status_code < 300:
                connection.check_constraints()
        try:
            case.validate_response(response, checks=wanted)
        except FailureGroup as group:
            for failure in group.exceptions:
                failures.setdefault(failure.title, f"{failure.message[:600]}\n{case.query!r} {case.body!r}"[:2000])

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(
        strategies.one_of(target.as_strategy(mode, path_parameters=parameters) for mode in GenerationMode)
    )
    def attempt(case):
        call(case, conformance if is_forgiven(case) else [*conformance, checks.negative_data_rejection])
        for nearer in near_the_example(case, example):
            call(nearer, conformance)

    attempt()
    return failures


def test_schemathesis_finds_no_error_and_no_mismatch(acme, stocked, tmp_path):
    hypothesis.configuration.set_hypothesis_home_dir(tmp_path)
    checks.load_all_checks()
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    schema.config.generation.update(with_security_parameters=False)
    found = []
    for path, method, operation in operations():
        example = content_of(operation).get("application/json", {}).get("example")
        failures = fuzz(acme, schema[path][method], path_parameters(stocked, path, operation), example)
        found += [f"{method} {path}: {title}: {text}" for title, text in failures.items()]
        # So that a long hunt shows what it has found so far.
        print(method, path, failures or "")
    assert not found, "\n\n".join(found)
