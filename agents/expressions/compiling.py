"""CEL expressions over JSON values, with errors in plain words."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_math, ext_optional, ext_strings

from agents.expressions.exactness import Document, to_json
from core import jsontext, limits
from core.text import clip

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
# Read from the database, and only for an expression that names them.
NEWS = {
    "signals": _RECORDS,
    "signal": VARIABLES["data"],
    "woken_by": cel.Type.DYN,
    "woken_by_signal": cel.Type.DYN,
    "children": _RECORDS,
    "child_counts": VARIABLES["data"],
    "input": cel.Type.DYN,
}
_CALL = {"args": cel.Type.DYN, "result": cel.Type.DYN}
_ROW = {"row": cel.Type.DYN}
# What each place that takes an expression can read, besides the case.
PLACES: dict[str, dict[str, cel.Type]] = {
    "case": {},
    "call": _CALL,
    "row": _ROW,
    "call and row": _CALL | _ROW,
    "approval": {"args": VARIABLES["data"], "received": VARIABLES["data"], "calls": _RECORDS},
    "complete_when": {"received": VARIABLES["data"], "calls": _RECORDS, "added": _RECORDS},
}
# Triggers have no case yet. The first name is the one that holds the fields.
_FIELDS = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
TRIGGER_PLACES: dict[str, dict[str, cel.Type]] = {
    "webhook": {"body": cel.Type.DYN, "headers": _FIELDS, "now": cel.Type.TIMESTAMP},
    "email": {"message": _FIELDS, "now": cel.Type.TIMESTAMP},
    "schedule": {"tick": _FIELDS, "now": cel.Type.TIMESTAMP},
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
    variables = TRIGGER_PLACES.get(place) or VARIABLES | NEWS | PLACES[place]
    return cel.NewEnv(variables=variables, extensions=extensions, functions=functions)


def _explain(message: str, place: str) -> str:
    root = next(iter(TRIGGER_PLACES.get(place, ["data"])))
    if "Unimplemented type" in message:
        return f'A field read with ".?" needs a fallback, as in {root}.?po.orValue("none").'
    if found := re.search(r'Key not found in map : "(.*)"', message):
        return f'There is no field "{found[1]}". Test for it first, as in has({root}.{found[1]}).'
    if found := re.search(r"undeclared reference to '(.*?)'", message):
        if found[1] in (*_CALL, *_ROW):
            return f'"{found[1]}" is not known here. It comes with "{"for_each" if found[1] in _ROW else "call"}".'
        return f'"{found[1]}" is not known. A field is written {root}.{found[1]}, and text goes in quotes.'
    if found := re.search(r"overloads? (?:found : |for ')_?([^\w(']+?)_(?:' applied to ')?\((\w+), (\w+)\)", message):
        left, right = (TYPE_WORDS.get(name, name) for name in found.groups()[1:])
        return f'"{found[1]}" cannot join {left} and {right}. Convert one with double(), int() or string().'
    plain = re.sub(r"^[A-Z_]+: (ERROR: <input>:\d+:\d+: )?| \[[A-Z_]+\]$", "", message.partition("\n")[0])
    return clip(plain[:1].upper() + plain[1:], 500).rstrip(".") + "."


class Scope:
    """The variables for one case."""

    def __init__(
        self,
        variables: Mapping[str, Callable[[], Any]],
        documents: Mapping[str, Document],
        news: Callable[[str], Any] | None = None,
    ) -> None:
        self.variables = variables
        self.documents = documents
        self.news = news

    def including(self, **values: Any) -> "Scope":
        documents = {name: Document(jsontext.dumps(value)) for name, value in values.items()}
        return Scope(self.variables, {**self.documents, **documents}, self.news)

    def activation(self, expression: "Expression") -> cel.Activation:
        for name in expression.news:
            if self.news and name not in self.documents:
                self.documents = {**self.documents, name: Document(jsontext.dumps(self.news(name)))}
        # Converting for CEL costs by size, so an expression gets only what it names.
        named = {name: each.floats for name, each in self.documents.items() if name in expression.words}
        named |= {name: self.variables[name]() for name in expression.words if name in self.variables}
        return _environment(expression.place).Activation(named)


class Expression:
    def __init__(self, source: str, place: str) -> None:
        self.source, self.place = source.strip(), place
        self.words = frozenset(re.findall(r"\w+", source))
        self.news = NEWS.keys() & set(re.findall(r"(?<![\w.?])\w+", source))
        if len(self.source) > limits.EXPRESSION_CHARS:
            raise ExpressionError(f"Use at most {limits.EXPRESSION_CHARS:,} characters in one expression.")
        try:
            self.program = _environment(place).compile(self.source)
        except RuntimeError as error:
            raise ExpressionError(_explain(str(error), self.place)) from None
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
        except (RuntimeError, SystemError, ValueError, OverflowError, MemoryError) as error:
            raise self._error(error.__cause__ or error) from None

    def _error(self, error: BaseException) -> ExpressionError:
        return ExpressionError(f"`{clip(self.source, 200)}`: {_explain(str(error), self.place)}")

    def holds(self, scope: Scope) -> bool:
        if not isinstance(result := self._evaluate(scope), bool):
            raise ExpressionError(f"`{clip(self.source, 200)}` is neither true nor false. Compare it with something.")
        return result

    def value(self, scope: Scope) -> Any:
        result = self._evaluate(scope)
        if self.root not in scope.documents:
            try:
                return to_json(
                    result, [each for name, each in scope.documents.items() if name in self.words], self.words
                )
            except ValueError as error:
                raise self._error(error) from None
        # A field that is only copied keeps its digits and order.
        value = scope.documents[self.root].exact
        for step in self.path:
            value = value[step]
        return value


@lru_cache(maxsize=16_384)
def compiled(source: str, place: str = "case") -> Expression:
    return Expression(source, place)
