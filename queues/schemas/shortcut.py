"""A quick yes for data that plainly fits a plain schema, since jsonschema would take longer than adding the case.

It never refuses: what it is not sure of goes to jsonschema.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from core.jsontext import JsonObject, Number
from core.schema_validators import PATTERN_WORK_PER_STEP, compiled, is_multiple
from queues.schemas.formats import FORMATS
from queues.schemas.structure import NOTES

Test = Callable[[Any], bool]

_NUMBERS = (int, Decimal, Number)
_CLASSES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": _NUMBERS,
    "integer": (int,),
    "boolean": (bool,),
    "null": (type(None),),
    "object": (dict,),
    "array": (list,),
}


def _unsure(value: object) -> bool:
    return False


def _test(keyword: str, wanted: Any, node: JsonObject) -> Test:
    match keyword:
        case "type":
            classes = {each for name in (wanted if isinstance(wanted, list) else [wanted]) for each in _CLASSES[name]}
            return lambda value: type(value) in classes
        case "enum":
            choices = {each for each in wanted if type(each) in (str, int)}
            return lambda value: type(value) in (str, int) and value in choices
        case "format":
            return FORMATS.get(wanted, lambda value: True)
        case "minimum":
            return lambda value: type(value) in _NUMBERS and value >= wanted
        case "maximum":
            return lambda value: type(value) in _NUMBERS and value <= wanted
        case "multipleOf":
            return lambda value: type(value) in _NUMBERS and is_multiple(value, wanted)
        case "pattern":
            program = compiled(wanted)
            longest = PATTERN_WORK_PER_STEP // program.programsize
            return lambda value: type(value) is str and len(value) <= longest and bool(program.search(value.encode()))
        case "minLength":
            return lambda value: type(value) is str and len(value) >= wanted
        case "maxLength":
            return lambda value: type(value) is str and len(value) <= wanted
        case "required":
            names = set(wanted)
            return lambda value: type(value) is dict and value.keys() >= names
        case "additionalProperties" if isinstance(wanted, bool):
            known = node.get("properties", {}).keys()
            return lambda value: wanted or (type(value) is dict and value.keys() <= known)
        case "properties":
            tests = {name: surely_fits(inner) for name, inner in wanted.items()}
            return lambda value: (
                type(value) is dict and all(tests[name](inner) for name, inner in value.items() if name in tests)
            )
        case "items" if isinstance(wanted, dict):
            test = surely_fits(wanted)
            return lambda value: type(value) is list and all(map(test, value))
    return _unsure


def surely_fits(node: Any) -> Test:
    if not isinstance(node, dict):
        return lambda value: node is True
    rules = {keyword: wanted for keyword, wanted in node.items() if keyword not in NOTES and keyword[:2] != "x-"}
    tests = [_test(keyword, wanted, node) for keyword, wanted in rules.items()]
    return tests[0] if len(tests) == 1 else lambda value: all(test(value) for test in tests)
