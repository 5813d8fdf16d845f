from dataclasses import replace

import pytest

from agents.connections.models import Connection
from agents.models import Agent
from queues.models import Queue
from tests.support.browser import client_of
from tests.triggers.helpers import EMAIL, MINUTELY, WEBHOOK, put
from workspaces.models import AuditEntry

FILE = """
triggers:
  morning:
    kind: schedule
    every: weekday
    at: 17:30
    run: {agent: collector, data: {fee: 10.50, none: null}}
  shop: {kind: webhook, add: {queue: tickets}}
"""
COMMANDS = ("on", "off", "run", "check", "secret")


def test_a_file_applies_once_and_leaves_switches_and_secrets_alone(acme):
    assert [(each["kind"], each["slug"]) for each in acme.apply(FILE)["changes"]] == [
        ("trigger", "morning"),
        ("trigger", "shop"),
    ]
    acme.post("/triggers/shop/secret")
    acme.post("/triggers/shop/off")
    assert acme.apply(FILE)["changes"] == []

    acme.apply(FILE.replace("queue: tickets", "queue: orders"))
    assert [acme.get("/triggers/shop")[field] for field in ("enabled", "has_secret")] == [False, True]
    assert '{"fee":10.50,"none":null}' in acme.http.get("/triggers/morning").text
    actions = AuditEntry.objects.filter(subject="shop").order_by("id").values_list("action", flat=True)
    assert list(actions) == ["trigger.saved", "trigger.secret_set", "trigger.turned_off", "trigger.saved"]


def test_a_file_overwrites_a_later_edit_only_by_force(acme):
    acme.apply(FILE)
    put(acme, WEBHOOK | {"name": "Edited"}, "shop")
    assert acme.apply(FILE, status=409)["code"] == "edited_since"
    assert acme.apply(FILE, params={"force": "true"})["changed"]


@pytest.mark.parametrize(
    ("written", "field", "says"),
    [
        ("add: {queue: ticket}", "add.queue", 'Did you mean "tickets"?'),
        ("add: {queue: tickets, labels: ['{{ data.x }}']}", "add.labels[0]", "body.data"),
        ("add: {queue: tickets}, secret: abc", "secret", "holds no secret"),
        ("add: {queue: tickets}, when: 1 + 1", "when", "true or false"),
        ("add: {queue: tickets}, when: ", "when", "empty"),
        ("add: {queue: tickets}, run: {agent: collector}", "add", "exactly one"),
        ("signal: {queue: tickets, name: paid}", "signal.key", "either"),
        ("add: {queue: tickets, priority: urgent}", "add.priority", "'low', 'normal' or 'high'"),
        ("signal: {queue: tickets, key: a, name: Paid in full!}", "signal.name", "letters"),
    ],
)
def test_a_fault_names_its_line_and_nothing_is_applied(acme, written, field, says):
    [(path, [fault])] = acme.apply(FILE.replace("add: {queue: tickets}", written), status=400)["errors"].items()
    assert path == f"triggers.shop.{field}"
    assert fault.startswith("On line 8: ")
    assert says in fault
    assert acme.get("/triggers")["results"] == []


def test_a_kind_is_for_good_and_a_workspace_has_only_so_many(acme, monkeypatch):
    monkeypatch.setattr("casework.triggers.saving.MOST_TRIGGERS", {"webhook": 1})
    put(acme, WEBHOOK)
    assert "for good" in put(acme, MINUTELY, status=400)["detail"]
    assert "at most 1" in put(acme, WEBHOOK, "second", status=400)["detail"]


def test_viewers_look_operators_switch_and_outsiders_see_nothing(acme, outsider):
    put(acme, WEBHOOK)
    viewer, operator = acme.teammate("viewer"), acme.teammate("operator")
    assert viewer.get("/triggers/source/history")["results"] == []
    for command in COMMANDS:
        viewer.post(f"/triggers/source/{command}", status=403)
        outsider.post(f"/triggers/source/{command}", status=404)
    assert not operator.post("/triggers/source/off")["enabled"]
    operator.post("/triggers/source/secret", status=403)
    operator.call("DELETE", "/triggers/source", status=403)
    put(operator, WEBHOOK, status=403)
    assert outsider.get("/triggers")["results"] == []
    assert "add.queue" in put(outsider, WEBHOOK, status=400)["errors"]


def test_setting_up_takes_manage_on_both_the_old_target_and_the_new(acme):
    builder = acme.teammate("builder")
    builder.apply("queues: {mine: {}}")
    mine = WEBHOOK | {"add": {"queue": "mine"}}
    put(acme, WEBHOOK)
    put(builder, mine, "mine", status=201)

    put(builder, WEBHOOK, "mine", status=403)
    put(builder, MINUTELY, "new", status=403)
    put(builder, mine, status=403)
    builder.post("/triggers/source/secret", status=403)
    builder.call("DELETE", "/triggers/source", status=403)


@pytest.mark.parametrize(("model", "spec"), [(Queue, WEBHOOK), (Agent, MINUTELY), (Connection, EMAIL)])
def test_a_trigger_is_hidden_with_what_it_is_on(acme, imap, model, spec):
    put(acme, spec)
    model.objects.update(restricted=True)
    member = acme.teammate("manager" if model is Connection else "builder")

    assert member.get("/triggers")["results"] == []
    member.get("/triggers/source/history", status=404)
    for command in COMMANDS:
        member.post(f"/triggers/source/{command}", status=404)
    assert "is taken" in put(member, spec, status=400)["detail"]
    assert "There is no" in put(member, spec, "new", status=400)["detail"]
    assert client_of(member).get("/w/acme/triggers/source/").status_code == 404


def test_a_key_needs_the_build_scope_and_reaches_only_its_queues(acme):
    def key(**limits):
        return replace(acme, key=acme.post("/keys", {"name": "Limited"} | limits)["secret"])

    put(acme, WEBHOOK)
    put(key(scopes=["read", "add", "operate"]), WEBHOOK, "new", status=403)
    put(key(scopes=["build"]), WEBHOOK | {"add": {"queue": "orders"}}, "new", status=201)
    operates_orders = key(scopes=["operate"], queues=["orders"])
    assert not operates_orders.post("/triggers/new/off")["enabled"]
    operates_orders.post("/triggers/source/off", status=404)
