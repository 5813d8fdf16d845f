import json
import textwrap

import pytest

from agents import dispatch
from agents.engine import sweeping
from tests.support.database import assert_counts_match_rows, let_pass, pretend_up_for


def drain():
    while dispatch.dispatch_pass():
        pass


@pytest.fixture
def rules(acme):
    def publish(text):
        head = "queues: {tickets: {}, follow-ups: {}}\nagents:\n  expert: {kind: worker}\n  triage:\n    kind: rules\n"
        wiring = "    consumes: [tickets]\n    adds_to: [follow-ups]\n    hands_over_to: [expert]\n    rules:\n"
        acme.apply(head + wiring + textwrap.indent(textwrap.dedent(text), " " * 6))

    yield publish
    assert_counts_match_rows()


@pytest.fixture
def decided(acme):
    def decide(data="{}", title="A case"):
        body = f'{{"title": {json.dumps(title)}, "data": {data}}}'
        case = acme.post("/queues/tickets/cases", content=body)["cases"][0]["id"]
        drain()
        return acme.case(case)

    return decide


def test_the_first_matching_rule_names_the_ending(acme, rules, decided):
    rules("""
        - when: data.amount >= 200
          handover: {to: expert, note: "Over by {{ data.amount - 200 }}"}
        - when: data.amount < 0
          fail: {reason: "{{ title }} is negative"}
        - complete:
    """)

    large = decided('{"amount": 250}')
    assert (large["status"], large["agent"]) == ("pending", "expert")
    assert acme.timeline(large["id"])[-1]["detail"] == {"to": "expert", "note": "Over by 50", "rule": 1}
    assert decided('{"amount": -0.5}')["reason"] == "A case is negative"
    assert decided('{"amount": 199.99}')["status"] == "completed"


def test_the_waiting_pattern_works_for_rules(acme, rules, decided):
    rules("""
        - when: "!has(data.reminder_sent)"
          set: {reminder_sent: true}
          postpone: {until: 3d}
        - unset: [reminder_sent]
          set: {waited: "{{ postpones }}"}
          complete: {}
    """)
    case = decided()
    assert (case["status"], case["data"]) == ("postponed", {"reminder_sent": True})

    let_pass("3d")
    sweeping.wake_due_cases()
    drain()

    assert (acme.case(case["id"])["status"], acme.case(case["id"])["data"]) == ("completed", {"waited": 1})


def test_a_postpone_can_be_computed(rules, decided):
    rules("""- postpone: {until: "{{ timestamp(data.due) - duration('24h') }}"}""")

    assert decided('{"due": "2090-01-02T00:00:00Z"}')["postponed_until"] == "2090-01-01T00:00:00Z"


def test_templates_keep_types_digits_and_order_and_touch_no_other_field(acme, rules, decided):
    rules("""
        - set:
            copy: "{{ data.fee }}"
            whole: "{{ data['nested'] }}"
            sum: "{{ data.a + data.b }}"
            picked: "{{ data.a > 0.0 ? data.tiny : 0.0 }}"
            text: "Fee {{ data.fee }} of {{ data.id }}{{ key }}"
            map: "{{ {'x': {'y': '}}'}} }}"
            written: 1.50
          add: [{queue: follow-ups, title: "{{ data.id }}", key: "{{ data.huge }}", data: {fee: "{{ data.fee }}"}}]
          complete: {}
    """)
    data = '"id":9007199254740993,"fee":10.50,"same":10.5,"a":0.1,"b":0.2,"tiny":0.00000010,'
    data += '"nested":{"z":1.0,"a":[]},"huge":123456789012345678901234567890'

    case = decided(f"{{{data}}}")

    assert (
        f'{{{data},"copy":10.50,"whole":{{"z":1.0,"a":[]}},"sum":0.3,"picked":0.00000010,'
        '"text":"Fee 10.50 of 9007199254740993","map":{"x":{"y":"}}"}},"written":1.50}'
    ) in acme.http.get(f"/cases/{case['id']}").text
    child = '"title":"9007199254740993","data":{"fee":10.50},"key":"123456789012345678901234567890"'
    assert child in acme.http.get("/queues/follow-ups/cases").text


def test_what_an_expression_only_passes_through_keeps_its_own_digits_and_order(acme, rules, decided):
    rules("""
        - set: {copy: ["{{ data.?amount.orValue(0) }}", "{{ data.?id.orValue(0) }}"]}
          add:
            - queue: follow-ups
              title: Line
              for_each: "{{ data.lines.filter(l, l.qty > 0) }}"
              data: {line: "{{ row }}"}
          complete: {}
    """)
    line = '{"sku":"a","qty":1,"price":10.50,"acct":12345678901234567890123,"weight":10.500}'
    numbers = '"amount":0.12345678901234567891,"rate":0.12345678901234567892,"id":123456789012345678901234'

    case = decided(f'{{{numbers},"lines":[{line},{{"qty":0}}]}}')

    assert '"copy":[0.12345678901234567891,123456789012345678901234]' in acme.http.get(f"/cases/{case['id']}").text
    assert f'"data":{{"line":{line}}}' in acme.http.get("/queues/follow-ups/cases").text


def test_rules_that_add_many_cases_take_smaller_batches_and_lose_none(acme, rules, monkeypatch):
    monkeypatch.setattr(dispatch, "CASES_ADDED_PER_BATCH", 10)
    rules("""- {add: [{queue: follow-ups, title: "{{ row }}", for_each: "{{ data.rows }}"}], complete: {}}""")
    cases = acme.add_many(8, data={"rows": list(range(6))})

    drain()

    assert (acme.counts(), acme.counts("follow-ups")) == ({"completed": 8}, {"pending": 48})
    assert acme.history(cases[-1]).count("run.released") == 1


def test_case_text_is_never_evaluated(rules, decided):
    rules('- {set: {echo: "{{ title }}!"}, complete: {}}')

    assert decided(title="{{ 1 + 1 }}")["data"] == {"echo": "{{ 1 + 1 }}!"}


@pytest.mark.parametrize(
    ("rule", "data", "told"),
    [
        ("{when: data.amount >= 200, complete: {}}", '{"amount": "250"}', '">=" cannot join text and a whole number'),
        ("{when: data.amount * 2 > 1, complete: {}}", '{"amount": 2.5}', "a decimal number and a whole number"),
        ("{when: data.amount >= 200, complete: {}}", "{}", 'no field "amount"'),
        ("{when: data.amount, complete: {}}", '{"amount": 1}', "neither true nor false"),
        ("{set: {x: '{{ 1.0 / data.n }}'}, complete: {}}", '{"n": 0.0}', "cannot be stored"),
        ("{set: {x: '{{ [data.?po] }}'}, complete: {}}", "{}", "orValue"),
        (
            "{set: {x: '{{ true ? data.a : data.b }}'}, complete: {}}",
            '{"a": 0.12345678901234567891, "b": 0.12345678901234567892}',
            "cannot tell",
        ),
        ("{postpone: {until: '{{ data.n }}'}}", '{"n": "soon"}', "such as 90s"),
        ("{fail: {reason: '{{ data.n }}'}}", '{"n": ""}', "needs a reason"),
        ("{handover: {to: '{{ data.n }}'}}", '{"n": "ceo"}', 'may not hand over to "ceo"'),
        ("{when: 'data.l.all(a, data.l.all(b, a + b >= 0))', complete: {}}", json.dumps({"l": [1] * 500}), "budget"),
    ],
)
def test_a_rule_that_cannot_be_evaluated_fails_the_case_and_never_falls_through(rules, decided, rule, data, told):
    rules(f"- {rule}\n- complete: {{}}")

    case = decided(data)

    assert (case["status"], case["cause"]) == ("failed", "rule_error")
    assert case["reason"].startswith("Rule 1 ")
    assert told in case["reason"]


def test_a_case_that_no_rule_matches_fails_with_no_ending(rules, decided):
    rules("- {when: 'false', complete: {}}")

    assert decided()["cause"] == "no_ending"


def test_a_shared_step_hands_back_to_its_sender(acme):
    acme.apply("""
        queues: {a: {}, b: {}}
        agents:
          first: &caller
            kind: rules
            consumes: [a]
            hands_over_to: [check]
            rules: [{when: has(data.checked), complete: {}}, {handover: {to: check}}]
          second: {<<: *caller, consumes: [b]}
          check: {kind: rules, rules: [{set: {checked: true}, handover: {to: "{{ sender }}"}}]}
    """)
    cases = [acme.add("a"), acme.add("b")]
    drain()

    assert [(acme.case(c)["status"], acme.case(c)["agent"]) for c in cases] == [
        ("completed", "first"),
        ("completed", "second"),
    ]


def test_a_case_that_crashes_its_batch_is_found_alone_and_the_rest_finish(acme, rules, monkeypatch):
    rules("- complete: {}")
    cases = acme.add_many(6)
    decide = dispatch.decide

    def crash_on_third(batch, claimed):
        assert str(claimed.id) != cases[2]
        return decide(batch, claimed)

    monkeypatch.setattr(dispatch, "decide", crash_on_third)
    pretend_up_for("1h")
    for _ in range(4):
        drain()
        let_pass("11s")
        sweeping.expire_leases()

    assert acme.counts() == {"completed": 5, "failed": 1}
    assert acme.case(cases[2])["cause"] == "worker_lost"
