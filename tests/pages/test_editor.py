from pathlib import Path

import pytest

from agents.models import Agent, Revision
from agents.specs import Addition, AgentSpec, Rule
from core import jsontext
from tests.support.browser import client_of, words
from tests.support.forms import form_on, send
from tests.support.processes import free_port
from workspaces.members import join_team

EDIT = "/w/acme/agents/helpdesk/edit/"
CHANGES = "/w/acme/agents/helpdesk/changes/"
NEW = "/w/acme/new-agent/"
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*/*.yaml"))

EVERYTHING = r"""
queues: {orders: {}, b: {}, a: {}}
documents: {terms: {text: Be kind.}, prices: {text: Ten.}}
agents:
  thinker:
    kind: model
    name: " <b>Thinker</b> "
    connection: main
    procedure: "\nFirst, ask @clerks.\r\nThen\rstop. </textarea> &amp; me@a\n\n"
    documents: [terms, prices]
    consumes: [orders]
    adds_to: [b, a]
    hands_over_to: [ruler, clerks]
    concurrency: 7
    lease: 90s
    max_steps: 3
    max_time: 2h
    complete_when: has(data.ticket)
    asks: {}
    rate_limit: {runs: 5, per: 1m}
    working_hours_only: true
    max_cases_per_run: 9
    ask_if_more_than: 0
    tools:
      - {connection: bank, tool: look_up_account}
      - {connection: bank, tool: open_ticket, approval: always, safe_to_repeat: true}
      - {connection: bank, tool: list_invoices, approval: never}
      - {connection: bank, tool: send_mail, approval: {when: false, roles: [admin], per_call: true, escalate_to: {}}}
      - connection: bank
        tool: issue_credit
        pin: {account: "{{ data.account }}", amount: 10.50}
        approval:
          when: args.amount >= 200
          per_call: true
          people: [owner@acme.example]
          teams: [finance]
          roles: [operator, admin, operator]
          approvals: 2
          exclude_submitter: true
          deadline: 3d
          remind_after: 0s
          escalate_to: {people: [owner@acme.example], teams: [finance], roles: [owner]}
  ruler:
    kind: rules
    adds_to: [a]
    hands_over_to: [clerks]
    tools: [{connection: bank, tool: list_invoices}]
    rules:
      - when: "data.a > 1 &&\n  data.b"
        call: {connection: bank, tool: list_invoices, args: {count: 2}}
        set:
          digits: [10.50, 0.00000010, 1e3, -0.0, 123456789012345678901234567890, 0]
          texts: ["007", "true", "", " padded ", "a\r\nb", "null", "__row__"]
          words: [true, false, null, [], {}, [[{x.y: {items: [null]}}]]]
          "": ""
          "two\nlines": null
        unset: [old, " "]
        add:
          - {queue: a, for_each: "{{ result.invoices }}", title: "{{ row.number }}", data: {n: 1.0}, key: "{{ id }}",
             priority: high, labels: [x, y], due_at: "2030-01-01T00:00:00Z", attachments: true}
        complete: {note: Done}
      - {when: false, unset: [""], fail: {reason: No, note: Sorry, cause: manual_review}}
      - {when: data.c, postpone: {until: 3wd, wake_on: {signals: [paid], children: true}, reason: Later, note: Soon}}
      - {when: data.d, handover: {to: "{{ data.next }}", note: Yours}}
      - {when: data.e, handover: {to: clerks}}
      - complete: {}
  clerks: {kind: people, team: finance, procedure: Check it., documents: [terms]}
  program: {kind: worker, retries: 2, max_time: 0s, asks: {roles: [admin], approvals: 2, deadline: 1h}}
"""


@pytest.fixture
def connected(acme, model, bank):
    model.connect(acme)
    bank.connect(acme)
    join_team(actor=acme.actor, membership=acme.membership, slug="finance")
    # The examples name these. They are only stored, never used.
    server = {"host": "127.0.0.1", "port": free_port(), "username": "desk", "secret": "unused"}
    acme.call("PUT", "/connections/erp", {"kind": "mcp", "url": bank.url})
    acme.call("PUT", "/connections/mail", {"kind": "smtp", "from": "desk@acme.example"} | server)
    acme.call("PUT", "/connections/orders-mailbox", {"kind": "imap"} | server)
    return acme


def draft(slug="helpdesk"):
    return Revision.objects.get(agent__slug=slug, published_at=None).spec


def assert_untouched_forms_change_nothing(client):
    for agent in Agent.objects.all():
        reply = send(client, f"/w/acme/agents/{agent.slug}/edit/", "save")
        assert "No differences" in words(reply)
        assert jsontext.dumps(draft(agent.slug)) == jsontext.dumps(agent.live_revision.spec)
        assert client.get(f"/w/acme/agents/{agent.slug}/").status_code == 200


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_saving_an_example_untouched_changes_nothing(connected, owner, example):
    connected.apply(example.read_text())
    assert_untouched_forms_change_nothing(owner)


def test_saving_every_field_untouched_changes_nothing(connected, owner):
    connected.apply(EVERYTHING)
    specs = list(Revision.objects.values_list("spec", flat=True))
    rules = [rule for spec in specs for rule in spec.get("rules", ())]
    assert {field for spec in specs for field in spec} == AgentSpec.model_fields.keys()
    assert {field for rule in rules for field in rule} == Rule.model_fields.keys()
    assert rules[0]["add"][0].keys() == Addition.model_fields.keys()
    assert_untouched_forms_change_nothing(owner)


def test_the_most_rules_that_an_agent_may_have_can_be_saved(acme, owner):
    rules = "{when: data.a, set: {a: 1}, complete: {}}, " * 500
    acme.apply(f"agents: {{many: {{kind: rules, rules: [{rules}]}}}}")
    assert_untouched_forms_change_nothing(owner)


def test_an_agent_shows_its_tools_and_links_its_mentions(connected, owner):
    connected.apply(EVERYTHING)
    reply = owner.get("/w/acme/agents/thinker/")
    assert reply.text.count('class="mention"') == 1
    assert '<a class="mention" href="/w/acme/agents/clerks/">' in reply.text
    assert "<b>Thinker" not in reply.text
    for text in ("args.amount >= 200", "Two different people", "10.50", "has(data.ticket)", "At most 2h", "Prices"):
        assert text in words(reply)
    assert "/w/acme/agents/clerks/work/" in owner.get("/w/acme/agents/clerks/").text


def test_a_new_agent_is_only_a_draft_on_every_page(desk, owner):
    reply = send(owner, NEW, "save", {"agent.name": "Night Shift", "agent.kind": "people"})
    assert "Draft of Night Shift" in words(reply)
    assert "not yet published" in words(owner.get("/w/acme/"))
    assert "only a draft" in words(owner.get("/w/acme/agents/night-shift/"))
    for path in ("documents/", "settings/usage/", "agents/night-shift/edit/", "agents/helpdesk/edit/"):
        assert owner.get(f"/w/acme/{path}").status_code == 200
    send(owner, "/w/acme/agents/night-shift/changes/", "discard")
    desk.get("/agents/night-shift", status=404)


def test_a_new_agent_cannot_take_anothers_slug(desk, owner):
    reply = send(owner, NEW, "save", {"agent.name": "Helpdesk", "agent.kind": "worker"})
    assert 'There is already an agent "helpdesk"' in words(reply)
    assert not Revision.objects.filter(published_at=None)


def test_a_mistake_stands_beside_its_field_and_keeps_what_was_typed(desk, owner):
    typed = {"agent.lease": ["soon"], "agent.concurrency": ["many"], "agent.procedure": ["Mine."]}
    reply = send(owner, EDIT, "save", typed)
    assert reply.status_code == 400
    assert 'id="agent.lease-errors"><p>Write a duration' in reply.text
    assert 'id="agent.concurrency-errors"><p>This must be a whole number' in reply.text
    assert form_on(reply, "save").items() >= typed.items()


def test_a_bad_number_or_a_repeated_name_in_data_is_refused(desk, owner):
    rule = "agent.rules.n1"
    typed = {"agent.kind": "rules", "agent.rules": "n1", f"{rule}.ending": "complete", f"{rule}.set": ["a", "b"]}
    for row, text in (("a", "1"), ("b", "1,5")):
        typed |= {f"{rule}.set.{row}.{box}": v for box, v in (("name", "n"), ("type", "number"), ("text", text))}
    page = words(send(owner, EDIT, "save", typed))
    assert "Write a number" in page
    assert "Another field has this name" in page


def test_a_draft_with_faults_is_saved_but_not_published(desk, owner):
    reply = send(owner, EDIT, "save", {"agent.kind": "model"})
    assert 'id="agent.connection-errors"><p>Choose a model connection' in reply.text
    assert (draft()["kind"], draft()["lease"]) == ("model", "15s")
    assert ">Publish<" not in owner.get(CHANGES).text
    assert send(owner, CHANGES, "publish").status_code == 400
    assert desk.get("/agents/helpdesk")["revision"] == 1


def test_two_editors_never_overwrite_each_other_unawares(desk, owner):
    opened = owner.get(EDIT)
    send(client_of(desk.teammate("manager")), EDIT, "save", {"agent.name": "Theirs"})
    reply = send(owner, EDIT, "save", {"agent.name": "Mine"}, opened=opened)
    assert (reply.status_code, draft()["name"]) == (409, "Theirs")
    assert send(owner, EDIT, "save", opened=reply).status_code == 409
    send(owner, EDIT, "save", {"over": Revision.objects.get(published_at=None).id}, opened=reply)
    assert draft()["name"] == "Mine"


@pytest.mark.parametrize("action", ["publish", "discard"])
def test_only_the_draft_that_was_reviewed_is_published_or_discarded(desk, owner, action):
    reviewed = send(owner, EDIT, "save", {"agent.name": "First"})
    send(owner, EDIT, "save", {"agent.name": "Second"})
    assert "has changed this agent" in words(send(owner, CHANGES, action, opened=reviewed))
    assert draft()["name"] == "Second"


def test_publishing_offers_to_replace_a_trigger(desk, owner):
    send(owner, "/w/acme/agents/expert/edit/", "save", {"agent.consumes": "tickets"})
    reply = send(owner, "/w/acme/agents/expert/changes/", "publish")
    assert "Replace the trigger and publish" in words(reply)
    assert "replace_trigger=true" not in words(reply)
    send(owner, "/w/acme/agents/expert/changes/", "publish", {"replace_trigger": "on"})
    assert desk.get("/queues/tickets")["consumer"] == "expert"


def test_a_diff_tells_types_apart_and_an_inserted_rule_from_those_after_it(acme, owner):
    process = "agents: {r: {kind: rules, rules: [FIRST {when: data.b, complete: {}}, {set: {n: N}, complete: {}}]}}"
    acme.apply(process.replace("FIRST", "").replace(" N", " 5"))
    acme.apply(process.replace("FIRST", "{when: data.a, complete: {}},").replace(" N", ' "5"'))
    reply = owner.get("/w/acme/agents/r/changes/?revision=2&against=1")
    assert "Rule 1 added" in words(reply)
    assert "Rule 2 " not in words(reply)
    assert "Set › n 5 “5”" in words(reply)


def test_a_process_file_offers_to_overwrite_an_edit(desk, owner):
    send(owner, EDIT, "save", {"agent.name": "Edited"})
    send(owner, CHANGES, "publish")
    file = {"action": "apply", "source": "agents: {helpdesk: {kind: worker}}"}
    assert "Overwrite the edits and apply" in words(owner.post("/w/acme/process/", file))
    assert desk.get("/agents/helpdesk")["name"] == "Edited"
    owner.post("/w/acme/process/", file | {"force": "on"})
    assert desk.get("/agents/helpdesk")["name"] == "Helpdesk"


def test_a_viewer_neither_drafts_nor_publishes_nor_pauses(desk, viewer):
    agent = "/w/acme/agents/helpdesk/"
    for path, action in ((EDIT, "save"), (CHANGES, "publish"), (CHANGES, "roll_back"), (agent, "pause")):
        assert viewer.post(path, {"action": action}).status_code == 403


def test_a_paused_agent_says_why_until_it_is_resumed(desk, owner):
    agent = "/w/acme/agents/helpdesk/"
    assert "The bank is down." in words(send(owner, agent, "pause", {"reason": "The bank is down."}))
    assert "Paused" in words(owner.get("/w/acme/"))
    assert "Paused" not in words(send(owner, agent, "resume"))


def test_publishing_does_not_undo_what_was_published_after_the_changes_were_shown(acme, desk, owner):
    reviewed = send(owner, EDIT, "save", {"agent.name": "Renamed"})
    acme.apply("agents: {helpdesk: {kind: worker, concurrency: 1}}")

    assert "has just published" in words(send(owner, CHANGES, "publish", opened=reviewed))
    assert acme.get("/agents/helpdesk")["concurrency"] == 1
