import pytest

from casework.intake import json_records
from core import jsontext
from tests.intake.files import read, refusal

FIRST = '{"ref":"Müller","id":9007199254740993,"fee":10.50,"e":1E5,"lines":[{"z":null,"a":true}]}'
SECOND = '{"ref":"]}\\"","other":-12.5e3}'
FORMS = {
    "lines": f"{FIRST}\n\n{SECOND}\n",
    "lines from Windows": f"{FIRST}\r\n{SECOND}".encode("utf-16"),
    "list": f"\ufeff[\n{FIRST},\n{SECOND}\n]\n",
    "list on one line": f"[{FIRST},{SECOND}]",
    "wrapped": f'{{"count": 12345.5e1, "tags": [1], "results": [\n{FIRST},\n{SECOND}], "next": null}}',
    "one after the other": f"{{\n{FIRST[1:]}\n{SECOND}",
}


@pytest.mark.parametrize("block", [1, 7, json_records.BLOCK])
@pytest.mark.parametrize("form", FORMS)
def test_objects_keep_their_types_digits_and_order(form, block, monkeypatch):
    monkeypatch.setattr(json_records, "BLOCK", block)
    assert list(map(jsontext.dumps, read(FORMS[form]))) == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"ref": ', "not valid JSON"),
        ("[1]", "not an object"),
        ('{"ref": "a", "ref": "b"}', "duplicate"),
        ('{"ref": "a", "n": NaN}', "not valid JSON"),
        ('{"ref": "a", "n": "\\ud800"}', "lone surrogate"),
        ('{"ref": {"a": 1}}', "a list or an object"),
        ('{"other": 1}', "no title"),
        ('{"ref": "a", "n": ' + "[" * 500 + "]" * 500 + "}", "eep|recursion"),
    ],
)
def test_a_bad_line_is_rejected_and_the_others_go_in(line, words):
    *cases, (number, fault), last = read(f'{{"ref": "A"}}\n{{"ref": "B"}}\n{line}\n{{"ref": 7}}', "title")
    assert (cases, number, last) == (["A", "B"], 3, "7")
    assert any(each in fault for each in words.split("|"))


def test_an_item_of_a_list_is_known_by_the_line_that_it_starts_on():
    assert read('[\n {"ref":\n "A"},\n\n 7]', "title")[1][0] == 5


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('[\n{"a": 1},\n{"a": }\n]', "Line 3 is not valid JSON"),
        ('[\n{"a": 1}\n{"a": 2}]', "Line 3 is not valid JSON. Expecting ','"),
        ('[{"a": 1}', "ends too soon"),
        ('[{"a": 1}] x', "end of the file"),
        ('```json\n[{"a": 1}]\n```', "code fences"),
        ('// Monday\n{"a": 1}\n{"a": 2}', "comments"),
        ('{"a": }\n{"a": }', "Line 1: This is not valid JSON"),
        ("[]", "no valid object"),
        ('[["a"], ["b"]]', "no valid object"),
        ("[" * 100_000, "nested too deeply"),
    ],
)
def test_a_broken_document_is_refused_with_its_cause(content, words):
    assert words in refusal(content)


def test_an_object_that_may_be_one_case_or_hold_many_gets_a_question():
    assert refusal(FIRST).startswith('sheet: Which list holds the cases? Choose from "lines".')
    assert read(FIRST, title_column="a", sheet="lines") == [{"z": None, "a": True}]
    assert read(FIRST, "title", name="one.jsonl") == ["Müller"]


def test_cases_as_the_api_takes_them_are_imported_whole():
    content = '{"cases": [{"title": "A", "priority": "high", "data": {"n": 1}}, {"title": "B", "priority": "top"}]}'
    priority, (_, fault) = read(content, "priority")
    assert (priority, fault[:12], read(content, "key", key_column=["n"])[0]) == ("high", "Its priority", "1")


def test_a_csv_header_in_brackets_is_not_json():
    assert read("[ref];n\nA;1\n") == [{"[ref]": "A", "n": "1"}]
