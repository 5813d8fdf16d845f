import itertools

import pytest

from core import jsontext
from core.schema_validators import errors_in
from queues.schemas import data_faults, fields_of
from queues.schemas.checking import TOO_COSTLY, Checker
from queues.schemas.vetting import vetted


def faults(rule, value):
    """Both are JSON text, to keep their digits."""
    schema = vetted({"properties": {"x": jsontext.loads(rule)}})
    return data_faults(schema, {"x": jsontext.loads(value)}).get("x", [])


@pytest.mark.parametrize(
    ("rule", "good", "bad", "message"),
    [
        ('{"multipleOf": 0.01}', "19.99", "19.991", "Use a multiple of 0.01."),
        ('{"multipleOf": 0.01}', "1" + "0" * 40 + ".07", "1" + "0" * 40 + ".075", "Use a multiple of 0.01."),
        ('{"multipleOf": 3}', "9007199254740993", "1e999999999", "Use a multiple of 3."),
        ('{"maximum": 0.3}', "0.30", "0.30000000000000001", "Use at most 0.3."),
        ('{"type": "integer"}', "7.0", "true", "This must be a whole number."),
        ('{"enum": [1, "a"]}', "1.0", "true", 'Use one of 1, "a".'),
        ('{"format": "date"}', '"2028-02-29"', '"2027-02-29"', "Write a date, such as 2030-01-31."),
        ('{"format": "date-time"}', '"2030-01-31T09:00:00+01:00"', '"2030-01-31T09:00:00"', "with its zone"),
        ('{"format": "email"}', '"a@b.example"', '"a at b"', "Write an email address."),
        ('{"pattern": "^\\\\d+\\\\u00e9$"}', '"12é"', '"12é\\n"', "must match the pattern"),
        ('{"uniqueItems": true}', '[1, true, "1", [1], {"a": 1}]', '[{"a": 1}, {"a": 1.0}]', "only once"),
        ('{"anyOf": [{"type": "null"}, {"minimum": 1}]}', "null", "0", "Use at least 1."),
        ('{"anyOf": [false, false]}', None, "0", "does not allow this"),
        ('{"not": {"const": 1}}', "2", "1", "does not allow this"),
    ],
)
def test_a_rule_is_judged_exactly_and_told_in_words(rule, good, bad, message):
    assert good is None or faults(rule, good) == []
    assert message in faults(rule, bad)[0]


def test_faults_name_their_fields():
    schema = {
        "properties": {"amount": {}, "iban": {}, "lines": {"items": {"required": ["sku"]}}, "old": False},
        "patternProperties": {"^x_": {"type": "string"}},
        "dependentRequired": {"iban": ["bic"]},
        "additionalProperties": False,
    }

    assert data_faults(vetted(schema), {"amuont": 1, "iban": "", "lines": [{"sku": 1}, {}], "x_a": 1, "old": 1}) == {
        "lines[1].sku": ["This is required."],
        "old": ["The queue's schema does not allow this."],
        "x_a": ["This must be text."],
        "bic": ["This is required."],
        "amuont": ['Unknown field. Did you mean "amount"?'],
    }


def test_only_new_faults_count_however_many_old_ones_there_are():
    schema = {"properties": {"codes": {"items": {"type": "string"}}, "n": {"type": "number"}}, "required": ["id", "n"]}
    before = {"codes": list(range(300)), "n": "many"}

    assert data_faults(schema, before | {"other": 1}, before) == {}
    assert list(data_faults(schema, before | {"n": "few"}, before)) == ["n"]
    assert list(data_faults(schema, {"codes": before["codes"]}, before)) == ["n"]


def test_the_shortcut_accepts_nothing_that_jsonschema_refuses():
    rules = jsontext.loads("""[
        {"type": "integer"}, {"type": ["number", "null"]}, {"type": "string"}, {"enum": [1, "a", false]},
        {"maximum": 1.5}, {"minLength": 2}, {"maxLength": 1}, {"format": "date"}, {"required": ["a"]}, {"const": 1},
        {"properties": {"a": {"type": "string"}}}, {"properties": {"a": false}}, {"additionalProperties": false},
        {"items": {"type": "integer"}}, {"items": false}, {"title": "A"}, {"minimum": 1},
        {"multipleOf": 0.5}, {"pattern": "^a"}]""")
    values = jsontext.loads(
        '[0, 1, 1.0, 1.6, true, false, null, "a", "2030-01-31", [], [1], ["a"], {}, {"a": 1}, {"b": ""}]'
    )
    accepted = 0

    for first, second in itertools.combinations(rules, 2):
        checker = Checker({"properties": {"x": first | second}})
        for data in ({"x": value} for value in values if checker.surely_fits({"x": value})):
            accepted += 1
            assert list(errors_in(data, checker._validator, steps=100)) == [], (first, second, data)
    assert accepted > 50


DOUBLING = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {"type": "null"}}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"$ref": "https://schemas.example/order.json"}, "Refer to a part of this schema"),
        ({"$ref": "#/default", "default": {"type": 5}}, "Refer to a part of this schema"),
        ({"$ref": "#"}, "in a circle"),
        ({"$defs": {"a": {"not": {"$ref": "#/$defs/a"}}}}, "in a circle"),
        ({"$defs": DOUBLING}, "more than 200 schemas"),
        ({"properties": {"a": {"$dynamicRef": "#x"}}}, "not supported"),
        ({"properties": {"a": {"$schema": "http://json-schema.org/draft-07/schema#"}}}, "not supported"),
        ({"$schema": "https://schemas.example/mine"}, "Use JSON Schema 2020-12"),
        ({"$schema": []}, "Use JSON Schema 2020-12"),
        ({"properties": {"a": {"pattern": "(?=a)"}}}, "cannot look ahead"),
        ({"properties": {"a": {"pattern": "((a{999}){999}){999}"}}}, "pattern cannot be used"),
        ({"patternProperties": {"a": {}}, "unevaluatedProperties": False}, "not with unevaluatedProperties"),
        ({"properties": {"a": {"type": "text"}}}, "In properties.a.type: 'text' is not one of"),
        ({"properties": {"a": {"minimun": 1}}}, 'Did you mean "minimum"?'),
        ({"type": "array"}, 'use "object"'),
        ({"description": "x" * 70_000}, "at most 65,536 bytes"),
        ({"required": list(range(1_001))}, "at most 1,000 items"),
        ({"title": "\0"}, "NUL"),
    ],
)
def test_a_schema_that_is_broken_or_dangerous_is_refused(schema, message):
    with pytest.raises(ValueError) as refusal:  # noqa: PT011
        vetted(schema)
    assert message in str(refusal.value)


def test_a_pattern_that_would_backtrack_for_ever_just_fails_to_match():
    assert "must match" in faults('{"pattern": "^(a+)+$"}', f'"{"a" * 5_000}!"')[0]


def test_a_long_pattern_takes_honest_text_and_gives_up_on_a_flood():
    assert faults('{"pattern": "^.{1,1000}$"}', f'"{"é" * 1_000}"') == []
    assert data_faults({"additionalProperties": {"pattern": ".{1000}x"}}, {"a": "a" * 900_000}) == {
        "data": [TOO_COSTLY]
    }


def test_a_tree_is_checked_but_one_that_doubles_at_each_level_is_given_up():
    branch = {"properties": {"a": {"$ref": "#"}}, "required": ["a"]}
    deep = {}
    for _ in range(30):
        deep = {"a": deep}

    assert list(data_faults(vetted(branch), deep)) == [".".join("a" * 31)]
    assert data_faults(vetted({"anyOf": [branch, branch]}), deep) == {"data": [TOO_COSTLY]}
    assert data_faults(vetted({"anyOf": [branch, branch]}), deep | {"b": 1}, deep) == {}


def test_large_honest_data_is_not_too_costly():
    line = {"properties": {"sku": {"pattern": "^S[0-9]+$"}, "price": {"multipleOf": 1}}, "required": ["sku"]}
    schema = vetted({"properties": {"lines": {"items": line, "uniqueItems": True}}})

    assert data_faults(schema, {"lines": [{"sku": f"S{n}", "price": n} for n in range(5_000)]}) == {}


def test_fields_are_found_through_references_and_nulls():
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "definitions": {"day": {"type": "string", "format": "date", "title": "Day"}},
        "properties": {
            "due": {"anyOf": [{"$ref": "#/definitions/day"}, {"type": "null"}], "title": "Due"},
            "size": {"enum": [1, 2, None]},
            "tags": {"type": "array"},
            "gone": False,
        },
        "allOf": [{"properties": {"n": {"type": ["number", "null"]}}, "required": ["n", "id"]}],
    }

    assert [(f.name, f.title, f.type, f.choices, f.required) for f in fields_of(vetted(schema))] == [
        ("due", "Due", "date", (), False),
        ("size", "size", "integer", (1, 2), False),
        ("tags", "tags", "other", (), False),
        ("n", "n", "number", (), True),
        ("id", "id", "other", (), True),
    ]
