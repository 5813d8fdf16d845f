import pytest

from agents.dispatch import dispatch_pass
from tests.contents.samples import FITTING, INVOICES, scoped
from workspaces.models import AuditEntry


@pytest.fixture(autouse=True)
def _invoices(acme):
    acme.apply(INVOICES)


def put(tenant, schema, queue="invoices", **options):
    return tenant.call("PUT", f"/queues/{queue}/schema", {"schema": schema}, **options)


def test_a_batch_with_one_bad_case_adds_none_and_names_the_field(acme):
    cases = [{"title": "A", "data": FITTING}, {"title": "B", "data": {"amount": "12"}}]

    refusal = acme.post("/queues/invoices/cases", {"cases": cases}, status=400)

    assert refusal["code"] == "schema_violation"
    assert refusal["errors"] == {
        "cases[1].data.amount": ["This must be a number."],
        "cases[1].data.customer": ["This is required."],
    }
    assert acme.counts("invoices") == {}


def test_digits_survive_in_the_schema_and_the_data(acme):
    body = b'{"title": "A", "data": {"customer": "Acme", "amount": 10.50}}'
    [case] = acme.post("/queues/invoices/cases", content=body)["cases"]

    assert '"amount":10.50' in acme.http.get(f"/cases/{case['id']}").text
    assert '"multipleOf":0.01' in acme.http.get("/queues/invoices/schema").text


def test_a_worker_s_bad_update_or_child_is_refused_and_its_run_goes_on(acme):
    acme.add("invoices", data=FITTING)
    acme.add("orders")
    clerk, intake = acme.start("clerk"), acme.start("intake")

    assert list(acme.post(f"/runs/{clerk}/update", {"unset": ["amount"]}, status=400)["errors"]) == ["data.amount"]
    assert list(acme.settle(clerk, data={"level": "third"}, status=400)["errors"]) == ["data.level"]
    children = [{"title": "A", "data": FITTING}, {"title": "B", "data": FITTING | {"lines": [{}]}}]
    assert list(acme.settle(intake, add=children, status=400)["errors"]) == ["add[1].data.lines[0].sku"]
    assert acme.settle(clerk, data={"level": "final"})["status"] == "completed"
    assert acme.counts("invoices") == {"completed": 1}


def test_a_rule_that_breaks_the_schema_fails_only_its_own_case(acme):
    acme.apply(
        """
        agents:
          marker: {kind: rules, consumes: [invoices], rules: [{set: {level: "{{ title }}"}, complete: {}}]}
        """,
        params={"replace_trigger": "true"},
    )
    good, bad = (acme.add("invoices", title, data=FITTING) for title in ("first", "third"))

    dispatch_pass()

    assert acme.case(good)["status"] == "completed"
    assert acme.case(bad)["cause"] == "rule_error"
    assert 'data.level: Use one of "first", "second", "final".' in acme.case(bad)["reason"]


def test_a_new_schema_strands_no_old_case(acme):
    acme.set_postpone_minimum("0s")
    case = acme.add("invoices", data=FITTING, key="K")
    put(acme, {"properties": {"amount": {"type": "string"}, "n": {"type": "integer"}}, "required": ["iban"]})
    run = acme.start("clerk")

    acme.post(f"/runs/{run}/update", {"data": {"n": 1}})
    assert list(acme.post(f"/runs/{run}/update", {"data": {"n": "x"}}, status=400)["errors"]) == ["data.n"]
    assert acme.settle(run, "postpone", until="1h", data={"n": 2})["status"] == "postponed"
    assert acme.add("invoices", data=FITTING, key="K") == case
    acme.post("/queues/invoices/cases", {"title": "New", "data": FITTING, "key": "L"}, status=400)


def test_a_file_sets_reorders_keeps_and_removes_a_schema(acme):
    def apply(settings):
        changed = acme.apply(f"queues: {{orders: {settings}}}")["changed"]
        return changed, [field["name"] for field in acme.get("/queues/orders/schema")["fields"]]

    assert apply("{schema: {properties: {a: {}, b: {}}}}") == (True, ["a", "b"])
    assert apply("{schema: {properties: {a: {}, b: {}}}}") == (False, ["a", "b"])
    assert apply("{schema: {properties: {b: {}, a: {}}}}") == (True, ["b", "a"])
    assert apply("{}") == (False, ["b", "a"])
    assert apply("{schema: null}") == (True, [])
    refusal = acme.apply("queues:\n  orders:\n    schema: {$ref: other.json}", status=400)
    assert "On line 3: In $ref: Refer to a part" in refusal["errors"]["queues.orders.schema"][0]


def test_only_builders_of_the_queue_change_its_schema_and_it_is_audited(acme, outsider):
    builder = acme.teammate("builder")
    acme.share("queues/invoices", restricted=True)

    for tenant, status in (
        (acme.teammate("operator"), 404),
        (outsider, 404),
        (builder, 404),
        (scoped(acme, "read"), 403),
    ):
        put(tenant, None, status=status)
    put(acme.teammate("viewer"), None, "orders", status=403)
    acme.call("PUT", "/queues/invoices/schema", {"type": "object"}, status=400)
    assert put(acme, None) == {"schema": None, "fields": []}

    entry = AuditEntry.objects.filter(action="queue.updated").latest("id")
    assert (entry.before["schema"]["required"], entry.after) == (["customer", "amount"], {"schema": None})
