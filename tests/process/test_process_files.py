import json
from pathlib import Path

import pytest

from agents.models import Agent, Revision
from core import limits
from queues.models import Queue
from tests.support.tenants import HELPDESK
from tests.support.waiting import at_once
from workspaces.models import AuditEntry

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*/*.yaml"))
HEAD = "queues:\n  tickets: {}\nagents:\n  triage:\n    kind: rules\n    consumes: [tickets]\n"


def test_applying_publishes_and_applying_again_changes_nothing(acme):
    assert acme.apply()["changes"] == [
        {"kind": kind, "slug": slug, "change": "created"}
        for kind, slug in [("queue", "tickets"), ("queue", "follow-ups"), ("agent", "helpdesk"), ("agent", "expert")]
    ]
    audited = AuditEntry.objects.count()

    assert acme.apply() == {"changed": False, "changes": []}
    assert (Revision.objects.count(), AuditEntry.objects.count()) == (2, audited)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_example_applies_and_then_changes_nothing(acme, model, bank, example):
    bank.connect(acme)
    model.connect(acme)
    bank_url, mail_host = acme.get("/connections/bank")["url"], {"host": "127.0.0.1", "port": 1, "tls": "none"}
    acme.call("PUT", "/connections/erp", {"kind": "mcp", "url": bank_url})
    acme.call("PUT", "/connections/mail", {"kind": "smtp", "from": "a@acme.example"} | mail_host)
    acme.call("PUT", "/connections/orders-mailbox", {"kind": "imap", "username": "a", "secret": "b"} | mail_host)

    assert [acme.post("/process", content=example.read_bytes())["changed"] for _ in range(2)] == [True, False]


def test_a_file_leaves_alone_what_it_does_not_name(acme):
    acme.apply()
    acme.apply("queues: {tickets: {name: Desk, max_postpones: 3}}")

    changes = acme.apply("{queues: {tickets: }, agents: {expert: {kind: worker, concurrency: 7}}}")["changes"]

    assert changes == [{"kind": "agent", "slug": "expert", "change": "updated"}]
    assert acme.get("/queues/tickets").items() >= {"name": "Desk", "max_postpones": 3, "consumer": "helpdesk"}.items()
    assert acme.get("/agents/expert").items() >= {"revision": 2, "concurrency": 7, "lease": "1m"}.items()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n# A comment\n{text}\n...\n".encode(),
        lambda text: json.dumps({"queues": {"t": {"name": "Café 😀 a/b"}}}, indent="\t").replace("/", "\\/").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(acme, saved):
    acme.post("/process", content=saved("queues:\n  t: {name: Café 😀 a/b}"))

    assert Queue.objects.get().name == "Café 😀 a/b"


def test_yaml_changes_no_value_behind_the_writers_back(acme):
    acme.apply(
        HEAD
        + "    rules:\n    - set: {a: no, b: 007, c: 1:30, d: 2030-01-01, e: 10.50, f: True, g: 1_0}\n      complete:"
    )

    expected = '{"a":"no","b":"007","c":"1:30","d":"2030-01-01","e":10.50,"f":true,"g":"1_0"}'
    assert expected in acme.http.get("/agents/triage").text


@pytest.mark.parametrize(
    ("tail", "where", "line", "mend"),
    [
        ("", "rules", 4, 'needs "rules"'),
        ("    concurency: 5", "concurency", 7, 'Did you mean "concurrency"?'),
        ("    concurrency: many", "concurrency", 7, "whole number"),
        ("    concurrency: 0", "concurrency", 7, "at least 1"),
        ("    kind: worker", "kind", 7, "on line 5 too"),
        ("    lease: 60", "lease", 7, "such as 90s"),
        ("    retries: 2", "retries", 7, "Only a worker agent"),
        ("    adds_to: [tickest]", "adds_to[0]", 7, 'Did you mean "tickets"?'),
        ("    adds_to: [tickets]", "adds_to[0]", 7, "Add to another queue"),
        ("    hands_over_to: [triage]", "hands_over_to[0]", 7, "postpone"),
        ("    hands_over_to: billing", "hands_over_to", 7, "must be a list"),
        ("    rules:\n    - when: 'true'", "rules[0]", 8, "no ending"),
        ("    rules:\n    - {complete: {}, fail: {reason: x}}", "rules[0]", 8, "Keep one"),
        ("    rules:\n    - when:\n      complete: {}", "rules[0]", 8, '"when" is empty'),
        ("    rules:\n    - fail: {}", "rules[0].fail.reason", 8, "required"),
        ("    rules:\n    - complete: {}\n      when: amount > 5", "rules[0].when", 9, "data.amount"),
        ("    rules:\n    - complete: {}\n      when: data.a = 5", "rules[0].when", 9, "Syntax error"),
        ("    rules:\n    - complete: {}\n      when: title", "rules[0].when", 9, "true or false"),
        ("    rules:\n    - complete: {}\n      when: !has(data.a)", "rules[0].when", 9, "in quotes"),
        ("    rules:\n    - complete: {}\n      set:\n        a: {{ title }}", "rules[0].set.a", 10, "in quotes"),
        ("    rules:\n    - complete: {}\n      set:\n        a: '{{ title'", "rules[0].set.a", 10, "never closed"),
        ("    rules:\n    - {set: {limit: 1,000}, complete: }", "rules[0].set", 8, "holds a comma"),
        ("    rules:\n    - {set: {a: '{{ result }}'}, complete: }", "rules[0].set.a", 8, 'comes with "call"'),
        ("    rules:\n    - postpone: {until: 3 days}", "rules[0].postpone.until", 8, "3d"),
        ("    rules:\n    - handover: {to: billing}", "rules[0].handover.to", 8, "hands_over_to"),
        ("    rules:\n    - complete: {}\n      add: [{queue: x, title: t}]", "rules[0].add[0].queue", 9, "adds_to"),
        (
            "    rules:\n    - complete: {}\n      add: [{queue: x, title: t, priority: top}]",
            "rules[0].add[0].priority",
            9,
            "'high'",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line_and_mend_and_nothing_is_stored(acme, tail, where, line, mend):
    [message] = acme.apply(HEAD + tail, status=400)["errors"][f"agents.triage.{where}"]

    assert message.startswith(f"On line {line}: ")
    assert mend in message
    assert not Queue.objects.exists()


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (b"", "empty"),
        (b"- a list", "object of named fields"),
        (b"queues:\n\ttickets: {}", "line 2: This is not valid YAML"),
        (b"queues:\n  a: {name: 'open}\n  b: {}", "line 2: This is not valid YAML"),
        (b"queues:\n  a:\n    name: Note: this", "in quotes"),
        (b"queues: {}\n---\nagents: {}", "line 2: A second document"),
        (b"queues:\n  a: {name: M\xfcller}", "line 2: Save the file as UTF-8"),
        (b'queues:\n  a: {name: "\\0"}', "line 2: Remove the NUL"),
        (b"queues:\n  My Queue: {}", "lower-case"),
        (b'{\n"queues": {\n"a": {"max_postpones": -1}}}', "line 3: Use at least 0"),
        (b"agents: {m: {kind: model, connection: main, procedure: Go.}}", "PUT /api/v1/connections/main"),
        (b"queues: !!python/object/apply:os.getcwd []", "in quotes"),
        (b"[" * 100, "nested more than"),
        (b"[" * 100_000, "nest"),
        (
            b"a0: &a0 [x, x]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40)),
            "aliases",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(acme, source, told):
    assert told in acme.post("/process", content=source, status=400)["detail"]


def test_a_file_past_the_size_limit_is_refused(acme):
    assert acme.post("/process", content=b"#" * (limits.PROCESS_FILE_BYTES + 1), status=413)["code"] == "too_large"


def test_a_second_trigger_is_refused_naming_the_holder_and_can_replace_it(acme):
    acme.apply()
    rival = "agents: {newcomer: {kind: worker, consumes: [tickets]}}"

    refusal = acme.apply(rival, status=409)
    assert refusal["code"] == "trigger_conflict"
    assert '"helpdesk" already has' in refusal["detail"]
    assert "replace_trigger=true" in refusal["detail"]
    assert not Agent.objects.filter(slug="newcomer").exists()

    acme.apply(rival, params={"replace_trigger": "true"})
    acme.add()
    assert (len(acme.claim("helpdesk")), len(acme.claim("newcomer"))) == (0, 1)
    assert acme.get("/agents/helpdesk")["consumes"] == []


def test_one_file_can_move_a_trigger_but_not_give_it_twice(acme):
    acme.apply()
    both = HELPDESK.replace("expert: {", "expert: {consumes: [tickets], ")

    assert acme.apply(both, params={"replace_trigger": "true"}, status=409)["code"] == "trigger_conflict"
    acme.apply(both.replace("kind: worker, consumes: [tickets], ", "kind: worker, "))
    assert acme.get("/queues/tickets")["consumer"] == "expert"


def test_of_two_files_that_want_one_trigger_at_once_one_wins(acme):
    acme.apply("queues: {tickets: {}}")
    files = [f"agents: {{{slug}: {{kind: worker, consumes: [tickets]}}}}" for slug in ("one", "two")]

    replies = at_once(*[lambda file=file: acme.http.post("/process", content=file) for file in files])

    assert sorted(reply.status_code for reply in replies) == [200, 409]
