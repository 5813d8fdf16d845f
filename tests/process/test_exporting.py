"""Exporting and previewing a process file, and its schema."""

import json

import pytest
from jsonschema import Draft202012Validator

from agents.models import Revision
from casework.designer.json_schema import process_schema
from casework.designer.yaml_reading import Document
from casework.designer.yaml_writing import write_yaml
from core import jsontext
from tests.support.samples import ROOT
from workspaces.models import AuditEntry

TRICKY = [
    "no",
    "007",
    "1e5",
    "1E+5",
    "10.50",
    "tRue",
    "~",
    "",
    " a ",
    "a: b",
    "!x",
    "{{ a }}",
    "1,000",
    "#",
    "<<",
    "- a",
]
TRICKY += ["two\nlines\n", "ends\n\n", " in\n dent", "a \nb", "a\r\nb", "\u2028", "\x85", "\x1b", "😀", "\t", "k" * 200]


def export(tenant):
    reply = tenant.http.get("/process/export")
    assert reply.status_code == 200, reply.text
    return reply.text


def preview(tenant, file, **options):
    return tenant.post("/process/diff", content=file, **options)


def test_written_yaml_reads_back_as_the_same_values():
    numbers = jsontext.loads("[10.50, 1E5, 1e-7, 0.00000010, -0.0, 9007199254740993, true, null, {}, []]")
    value = {"numbers": numbers, "names": dict.fromkeys(TRICKY), "lists": [[text] for text in TRICKY], "last": "a\n\n"}

    assert jsontext.dumps(Document(write_yaml(value).encode()).value) == jsontext.dumps(value)


def test_what_the_editors_set_is_exported_without_secrets_and_fits_another_workspace(acme, outsider, bank):
    for tenant in (acme, outsider):
        bank.connect(tenant)
    acme.apply()
    settings = {"max_cost": 0.5, "due_in": "3wd", "max_backlog": 9, "one_at_a_time_by": "no", "max_tokens": 0}
    acme.call("PUT", "/queues/tickets", settings)
    acme.call("PUT", "/queues/tickets/schema", {"schema": {"type": "object", "properties": {"z": {}, "a": {}}}})
    acme.call("PUT", "/queues/tickets/alert-settings", {"off": ["no_consumer"], "max_wait": "1h"})
    acme.call("PUT", "/documents/policy", {"text": "Be kind.\n\n007\n"})
    tools = [{"connection": "bank", "tool": "issue_credit", "approval": "never"}]
    rules = [{"when": "true", "set": {"fee": "10.50", "none": None}, "complete": {}}]
    acme.call("PUT", "/agents/payer/draft", {"kind": "rules", "tools": tools, "rules": rules, "adds_to": ["tickets"]})
    acme.post("/agents/payer/publish")
    acme.call("PUT", "/agents/unfinished/draft", {"kind": "worker"})
    acme.call("PUT", "/triggers/shop", {"kind": "webhook", "add": {"queue": "tickets"}})
    monthly = {"kind": "schedule", "every": "month", "at": "7:00", "day_of_month": 3, "run": {"agent": "payer"}}
    acme.call("PUT", "/triggers/monthly", monthly | {"enabled": False})
    secret = acme.post("/triggers/shop/secret")["secret"]

    file = export(acme)

    assert acme.post("/process", content=file) == {"changed": False, "changes": []}
    assert secret not in file
    assert "unfinished" not in file
    outsider.post("/process", content=file)
    assert export(outsider) == file
    for path in ("/queues/tickets/schema", "/queues/tickets/alert-settings", "/documents/policy"):
        assert outsider.get(path) == acme.get(path)
    assert outsider.get("/queues/tickets").items() >= settings.items()
    assert outsider.get("/triggers/monthly")["enabled"] is False
    Draft202012Validator(process_schema()).validate(Document(file.encode()).value)
    assert AuditEntry.objects.filter(workspace=acme.workspace, action="process.exported").count() == 1


def test_alerts_are_left_alone_unless_the_file_gives_them(acme):
    assert acme.apply("queues: {a: {alerts: {off: [oldest_case, no_consumer]}}}")["changed"]
    assert not acme.apply("queues: {a: {alerts: {off: [no_consumer, oldest_case]}}}")["changed"]
    assert not acme.apply("queues: {a: {}}")["changed"]
    assert acme.apply("queues: {a: {alerts: null}}")["changed"]
    assert acme.get("/queues/a/alert-settings")["off"] == []


def test_a_preview_stores_nothing_and_tells_all_that_applying_then_does(acme):
    acme.apply()
    file = "queues: {tickets: {max_backlog: 5}}\nagents: {other: {kind: worker, consumes: [tickets]}}"
    options, stored = {"replace_trigger": "true"}, (AuditEntry.objects.count(), Revision.objects.count())

    refusal = preview(acme, file, status=409)
    changes = preview(acme, file, params=options)["changes"]

    assert (refusal["code"], AuditEntry.objects.count(), Revision.objects.count()) == ("trigger_conflict", *stored)
    diffs = {change["slug"]: change.pop("diff") for change in changes}
    assert "+max_backlog: 5\n" in diffs["tickets"]
    assert "-consumes: [tickets]\n" in diffs["helpdesk"]
    assert acme.apply(file, params=options)["changes"] == changes


def test_only_what_one_may_see_is_exported_and_only_builders_preview(acme, outsider):
    acme.apply("queues: {open: {}, payroll: {name: Salaries}}")
    acme.share("queues/payroll", restricted=True)
    viewer, builder = acme.teammate("viewer"), acme.teammate("builder")
    adder = {"Authorization": f"Bearer {acme.post('/keys', {'name': 'Shop', 'scopes': ['add']})['secret']}"}

    assert Document(export(viewer).encode()).value["queues"].keys() == {"open"}
    assert f"owner: {acme.user.email}" in export(viewer)
    assert not outsider.post("/process", content=export(outsider))["changed"]
    assert "open" not in export(outsider)
    acme.call("GET", "/process/export", headers=adder, status=403)
    preview(viewer, "queues: {open: {}}", status=403)
    assert "Salaries" not in json.dumps(preview(builder, "queues: {payroll: {name: Mine}}", status=409))


def test_the_schema_needs_no_key_and_takes_the_examples(client):
    schema = client.get("/api/v1/process/schema.json", headers={"host": "localhost"}).json()

    Draft202012Validator.check_schema(schema)
    for file in (ROOT / "examples").glob("*/*.yaml"):
        Draft202012Validator(schema).validate(Document(file.read_bytes()).value)


@pytest.mark.parametrize(
    "file",
    [
        "queus: {}",
        "queues: {Bad Slug: {}}",
        "agents: {a: {kind: robot}}",
        "agents: {a: {kind: worker, lease: soon}}",
        "triggers: {a: {kind: webhook, secret: x}}",
    ],
)
def test_the_schema_refuses_mistakes(file):
    assert not Draft202012Validator(process_schema()).is_valid(Document(file.encode()).value)
