"""CEL expressions over JSON values, with errors in plain words."""

import math
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from typing import Any

import msgspec
from cel_expr_python import cel
from cel_expr_python.ext import ext_math, ext_optional, ext_strings

from core import jsontext, limits
from core.jsontext import Number
from core.text import clip, storable

VARIABLES = {
    "data": cel.Type.Map(cel.Type.STRING, cel.Type.DYN),
    "title": cel.Type.STRING,
    "key": cel.Type.DYN,
    "id": cel.Type.STRING,
    "queue": cel.Type.STRING,
    "priority": cel.Type.STRING,
    "labels": cel.Type.List(cel.Type.STRING),
    "correlation_id": cel.Type.STRING,
    "postpones": cel.Type.INT,
    "handovers": cel.Type.INT,
    "sender": cel.Type.DYN,
    "now": cel.Type.TIMESTAMP,
}
_RECORDS = cel.Type.List(cel.Type.Map(cel.Type.STRING, cel.Type.DYN))
# What each place that takes an expression can read, besides the case.
PLACES: dict[str, dict[str, cel.Type]] = {
    "case": {},
    "outcome": {"args": cel.Type.DYN, "result": cel.Type.DYN, "row": cel.Type.DYN},
    "approval": {"args": VARIABLES["data"], "received": VARIABLES["data"], "calls": _RECORDS},
    "complete_when": {"received": VARIABLES["data"], "calls": _RECORDS, "added": _RECORDS},
}
TYPE_WORDS = {
    "string": "text",
    "int": "a whole number",
    "int64": "a whole number",
    "uint64": "a whole number",
    "double": "a decimal number",
    "bool": "true or false",
    "null_type": "null",
}
_STEP = re.compile(r"""\.(\w+)|\[(\d+)\]|\["([^"\\]*)"\]|\['([^'\\]*)'\]""")
_LONG_DIGITS = re.compile(r"\d{19}")
_decode_with_floats = msgspec.json.Decoder(float_hook=float).decode


class ExpressionError(Exception):
    pass


def _sum(numbers: list[Any]) -> float:
    """Added as decimals, so that a total lands exactly on a limit."""
    values = [number.value() if isinstance(number, cel.Value) else number for number in numbers]
    if any(type(value) not in (int, float) for value in values):
        raise ValueError("sum() takes only numbers")
    return float(sum(Decimal(repr(value)) for value in values))


@cache
def _environment(place: str) -> cel.Env:
    extensions = [ext_strings.ExtStrings(), ext_math.ExtMath(), ext_optional.ExtOptional()]
    total = cel.Overload("sum_list", return_type=cel.Type.DYN, parameters=[cel.Type.LIST], impl=_sum)
    functions = [cel.FunctionDecl("sum", [total])]
    return cel.NewEnv(variables=VARIABLES | PLACES[place], extensions=extensions, functions=functions)


def _explain(message: str) -> str:
    if found := re.search(r'Key not found in map : "(.*)"', message):
        return f'There is no field "{found[1]}". Test for it first, as in has(data.{found[1]}).'
    if found := re.search(r"undeclared reference to '(.*?)'", message):
        return f'"{found[1]}" is not known. A field is written data.{found[1]}, and text goes in quotes.'
    if found := re.search(r"overloads? (?:found : |for ')_?([^\w(']+?)_(?:' applied to ')?\((\w+), (\w+)\)", message):
        left, right = (TYPE_WORDS.get(name, name) for name in found.groups()[1:])
        return f'"{found[1]}" cannot join {left} and {right}. Convert one with double(), int() or string().'
    plain = re.sub(r"^[A-Z_]+: (ERROR: <input>:\d+:\d+: )?| \[[A-Z_]+\]$", "", message.partition("\n")[0])
    return clip(plain[:1].upper() + plain[1:], 500).rstrip(".") + "."


def _within_64_bits(value: Any) -> Any:
    """One longer integer would make CEL refuse the whole data. As text it still compares exactly."""
    if isinstance(value, dict):
        return {field: _within_64_bits(inner) for field, inner in value.items()}
    if isinstance(value, list):
        return [_within_64_bits(inner) for inner in value]
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**64 else value


def _numbers(value: Any) -> Iterator[Number]:
    if isinstance(value, Number):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _numbers(inner)


class Document:
    """A JSON variable. CEL computes in binary floats, so its exact numbers are kept beside those."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.floats = _decode_with_floats(text)
        if _LONG_DIGITS.search(text):
            self.floats = _within_64_bits(self.floats)

    @cached_property
    def exact(self) -> Any:
        return jsontext.loads(self.text)

    @cached_property
    def spellings(self) -> dict[float, Number]:
        return {float(number): number for number in _numbers(self.exact)}


class Scope:
    """The variables for one case."""

    def __init__(self, variables: Mapping[str, Callable[[], Any]], documents: Mapping[str, "Document"]) -> None:
        self.variables = variables
        self.documents = documents

    def including(self, **values: Any) -> "Scope":
        documents = {name: Document(jsontext.dumps(value)) for name, value in values.items()}
        return Scope(self.variables, {**self.documents, **documents})

    def activation(self, expression: "Expression") -> cel.Activation:
        # Converting for CEL costs by size, so an expression gets only what it names.
        named = {name: each.floats for name, each in self.documents.items() if name in expression.words}
        named |= {name: self.variables[name]() for name in expression.words if name in self.variables}
        return _environment(expression.place).Activation(named)

    @cached_property
    def _spellings(self) -> Mapping[float, Number]:
        return ChainMap(*(each.spellings for each in self.documents.values()))

    def to_json(self, value: Any) -> Any:
        match value:
            case None | bool() | int():
                return value
            case str():
                return storable(value)
            case float() if math.isfinite(value):
                # 15 digits are all that a float is sure of: 0.1 + 0.2 is 0.3.
                return self._spellings.get(value) or Number(repr(float(f"{value:.15g}")))
            case datetime():
                return value.isoformat().replace("+00:00", "Z")
            case timedelta():
                return f"{round(value.total_seconds())}s"
            case list():
                return [self.to_json(inner) for inner in value]
            case dict():
                return {storable(str(field)): self.to_json(inner) for field, inner in value.items()}
        raise ExpressionError(f"The result, {clip(str(value), 50)}, cannot be stored in a case.")


class Expression:
    def __init__(self, source: str, place: str) -> None:
        self.source, self.place = source.strip(), place
        self.words = frozenset(re.findall(r"\w+", source))
        if len(self.source) > limits.EXPRESSION_CHARS:
            raise ExpressionError(f"Use at most {limits.EXPRESSION_CHARS:,} characters in one expression.")
        try:
            self.program = _environment(place).compile(self.source)
        except RuntimeError as error:
            raise ExpressionError(_explain(str(error))) from None
        # For an expression that is only a path, such as data.lines[0], this leaves the variable's name.
        self.root = _STEP.sub("", self.source)
        self.path = [int(at) if at else "".join((name, *quoted)) for name, at, *quoted in _STEP.findall(self.source)]

    def check_is_condition(self) -> None:
        if self.program.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
            raise ExpressionError("A condition must be true or false, as in data.amount >= 200.")

    def _evaluate(self, scope: Scope) -> Any:
        try:
            result = self.program.eval(scope.activation(self))
            # CEL returns an error as a value.
            if result.type() == cel.Type.ERROR:
                raise RuntimeError(result.value())
            return result.plain_value()
        except (RuntimeError, ValueError, OverflowError, MemoryError) as error:
            raise ExpressionError(f"`{clip(self.source, 200)}`: {_explain(str(error))}") from None

    def holds(self, scope: Scope) -> bool:
        if not isinstance(result := self._evaluate(scope), bool):
            raise ExpressionError(f"`{clip(self.source, 200)}` is neither true nor false. Compare it with something.")
        return result

    def value(self, scope: Scope) -> Any:
        result = self._evaluate(scope)
        if self.root not in scope.documents:
            return scope.to_json(result)
        # A field that is only copied keeps its digits and order.
        value = scope.documents[self.root].exact
        for step in self.path:
            value = value[step]
        return value


@lru_cache(maxsize=16_384)
def compiled(source: str, place: str = "case") -> Expression:
    return Expression(source, place)
