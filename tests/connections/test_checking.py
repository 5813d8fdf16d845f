import pytest

from agents.connections.checking import argument_faults
from core import jsontext

SCHEMA = jsontext.loads("""{
    "type": "object", "required": ["account", "amount"], "additionalProperties": false,
    "$defs": {"line": {"properties": {"count": {"type": "integer"}}}},
    "properties": {
        "account": {"type": "string"},
        "amount": {"type": "number", "multipleOf": 0.01, "exclusiveMinimum": 0},
        "currency": {"anyOf": [{"type": "string", "enum": ["EUR", "USD"]}, {"type": "null"}]},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}}
    }
}""")


def faults(**changes):
    return argument_faults(SCHEMA, {"account": "A", "amount": 1} | {k: jsontext.loads(v) for k, v in changes.items()})


def test_exact_numbers_are_numbers():
    assert faults(amount="19.99", lines='[{"count": 2.0}, {"count": 9007199254740993}]') == {}


@pytest.mark.parametrize(
    ("changes", "field", "message"),
    [
        ({"account": "7"}, "account", "This must be text."),
        ({"amount": "true"}, "amount", "This must be a number."),
        ({"amount": "0"}, "amount", "Use more than 0."),
        ({"amount": "0.005"}, "amount", "Use a multiple of 0.01."),
        ({"currency": '"GBP"'}, "currency", 'Use one of "EUR", "USD".'),
        ({"currency": "1"}, "currency", "This must be text or null."),
        ({"lines": '[{"count": 1.5}]'}, "lines[0].count", "This must be a whole number."),
        ({"amuont": "1"}, "amuont", 'Unknown field. Did you mean "amount"?'),
    ],
)
def test_a_fault_names_its_field_in_plain_words(changes, field, message):
    assert faults(**changes) == {field: [message]}


def test_each_missing_field_is_named_once():
    assert argument_faults(SCHEMA, {}) == {"account": ["This is required."], "amount": ["This is required."]}


def test_patterns_are_never_run():
    slow, text = "^(a+)+$", "a" * 60 + "!"
    inner = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": slow}
    schema = {"properties": {"x": inner}, "patternProperties": {slow: False}, "additionalProperties": False}

    assert argument_faults(schema, {"x": text, text: 1}) == {}


def test_a_reference_is_never_fetched_and_the_rest_is_still_checked(service):
    schema = {"properties": {"a": {"$ref": f"{service.url}/schema"}, "b": {"type": "string"}}}

    assert list(argument_faults(schema, {"a": 1, "b": 1})) == ["b"]
    assert service.requests == []


DOUBLING = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(60)} | {"60": {}}


@pytest.mark.parametrize(
    "schema",
    [{"type": "money"}, {"properties": 7}, {"$ref": "#"}, {"$schema": []}, {"$defs": DOUBLING, "$ref": "#/$defs/0"}],
)
def test_a_broken_or_endless_schema_refuses_nothing(schema):
    assert argument_faults(schema, {"a": 1}) == {}
