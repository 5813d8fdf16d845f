"""CEL expressions over JSON values, with errors in plain words."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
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


@cache
def _environment() -> cel.Env:
    extensions = [ext_strings.ExtStrings(), ext_math.ExtMath(), ext_optional.ExtOptional()]
    return cel.NewEnv(variables=VARIABLES, extensions=extensions)


def _explain(message: str) -> str:
    if found := re.search(r'Key not found in map : "(.*)"', message):
        return f'The case has no field "{found[1]}". Test for it first, as in has(data.{found[1]}).'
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


class Scope:
    """The variables for one case. CEL computes in binary floats, so the exact data is kept beside them."""

    def __init__(self, data_text: str, variables: Mapping[str, Any]) -> None:
        self.data_text = data_text
        self.variables = variables

    @cached_property
    def activation(self) -> cel.Activation:
        data = _decode_with_floats(self.data_text)
        if _LONG_DIGITS.search(self.data_text):
            data = _within_64_bits(data)
        return _environment().Activation({"data": data, **self.variables})

    @cached_property
    def exact_data(self) -> Any:
        return jsontext.loads(self.data_text)

    @cached_property
    def _spellings(self) -> dict[float, Number]:
        return {float(number): number for number in _numbers(self.exact_data)}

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
    def __init__(self, source: str) -> None:
        self.source = source.strip()
        if len(self.source) > limits.EXPRESSION_CHARS:
            raise ExpressionError(f"Use at most {limits.EXPRESSION_CHARS:,} characters in one expression.")
        try:
            self.program = _environment().compile(self.source)
        except RuntimeError as error:
            raise ExpressionError(_explain(str(error))) from None
        is_path = _STEP.sub("", self.source) == "data"
        steps = _STEP.findall(self.source) if is_path else None
        self.path = steps and [int(index) if index else "".join((name, *quoted)) for name, index, *quoted in steps]

    def check_is_condition(self) -> None:
        if self.program.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
            raise ExpressionError("A condition must be true or false, as in data.amount >= 200.")

    def _evaluate(self, scope: Scope) -> Any:
        try:
            result = self.program.eval(scope.activation)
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
        if self.path is None:
            return scope.to_json(result)
        # A field that is only copied keeps its digits and order.
        value = scope.exact_data
        for step in self.path:
            value = value[step]
        return value


@lru_cache(maxsize=16_384)
def compiled(source: str) -> Expression:
    return Expression(source)
