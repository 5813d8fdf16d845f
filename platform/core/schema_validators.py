"""jsonschema, for schemas that a stranger wrote: numbers are exact, nothing is fetched, and the work is bounded."""

import decimal
import functools
import re
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from decimal import Decimal
from typing import Any

import re2
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Any, Any], Errors | None]

# A step on a large value is slow, since jsonschema spells the value in each error. So time is bounded as well.
CPU_SECONDS = 5
# At worst, RE2 tries every instruction of a pattern on every character, and cannot be interrupted.
PATTERN_WORK_PER_STEP = 20_000
MOST_PATTERN_WORK = 200_000_000
_EXACT = decimal.Context(prec=1_000, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
_UNICODE_ESCAPE = re.compile(r"\\\\|\\u([0-9a-fA-F]{4})")


class TooCostly(Exception):
    """References that each lead to several more can make a short schema endless."""


class Allowance:
    def __init__(self, steps: int) -> None:
        self.steps, self.deadline = steps, time.thread_time() + CPU_SECONDS

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0 or (self.steps % 16 < steps and time.thread_time() > self.deadline):
            raise TooCostly


_allowance: ContextVar[Allowance] = ContextVar("allowance")


@functools.lru_cache(maxsize=512)
def compiled(pattern: str) -> Any:
    """By RE2, which never backtracks. Raises ValueError for what it cannot run, such as looking ahead."""
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 1024 * 1024
    try:
        return re2.compile(_UNICODE_ESCAPE.sub(lambda at: rf"\x{{{at[1]}}}" if at[1] else at[0], pattern), options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None


def _matches(pattern: str, text: str) -> bool:
    program = compiled(pattern)
    if (work := len(text) * program.programsize) > MOST_PATTERN_WORK:
        raise TooCostly
    _allowance.get().spend(1 + work // PATTERN_WORK_PER_STEP)
    return program.search(text.encode()) is not None


def _is_integer(checker: object, value: object) -> bool:
    if isinstance(value, Decimal | float):
        return Decimal(value).is_finite() and value == Decimal(value).to_integral_value()
    return isinstance(value, int) and not isinstance(value, bool)


def is_multiple(value: object, step: object) -> bool:
    try:
        return not _EXACT.remainder(Decimal(str(value)), Decimal(str(step)))
    except ArithmeticError:
        return False


def _multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> Errors:
    if validator.is_type(value, "number") and not is_multiple(value, step):
        yield ValidationError("")


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("")


def _enum(validator: Any, choices: list[Any], value: Any, schema: Any) -> Errors:
    """== is fast, but holds true to equal 1, so what it finds is compared again."""
    if not any(_hashable(each) == _hashable(value) for each in choices if each == value):
        yield ValidationError("")


def _required(validator: Any, names: list[str], value: Any, schema: Any) -> Errors:
    if isinstance(value, dict):
        yield from (ValidationError("", path=[name]) for name in names if name not in value)


def _dependent_required(validator: Any, needs: dict[str, list[str]], value: Any, schema: Any) -> Errors:
    for name, others in needs.items() if isinstance(value, dict) else ():
        if name in value:
            yield from _required(validator, others, value, schema)


def _properties(validator: Any, known: dict[str, Any], value: Any, schema: Any) -> Errors:
    """The stock one does not say which field a `false` refused."""
    for name, inner in known.items() if isinstance(value, dict) else ():
        if name in value and inner is False:
            yield ValidationError("", path=[name])
        elif name in value:
            yield from validator.descend(value[name], inner, path=name, schema_path=name)


def _pattern_properties(validator: Any, patterns: dict[str, Any], value: Any, schema: Any) -> Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, inner in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value[name], inner, path=name, schema_path=pattern)


def _additional_properties(validator: Any, inner: Any, value: Any, schema: Any) -> Errors:
    known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for name in value if isinstance(value, dict) else ():
        if name not in known and not any(_matches(pattern, name) for pattern in patterns):
            if inner is False:
                yield ValidationError("", path=[name])
            else:
                yield from validator.descend(value[name], inner, path=name)


def _hashable(value: Any) -> object:
    if isinstance(value, dict):
        return frozenset((name, _hashable(inner)) for name, inner in value.items())
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    # Text is in the hash because a sender can choose numbers whose own hashes collide.
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    return (str(_EXACT.normalize(_EXACT.plus(Decimal(str(value))))), value, ...) if is_number else value


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Errors:
    """The stock one compares every pair."""
    if wanted and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield ValidationError("")


def _counted(check: Keyword) -> Keyword:
    def keyword(validator: Any, wanted: Any, value: Any, schema: Any) -> Errors:
        allowance = _allowance.get()
        allowance.spend(1 + sum(len(each) // 128 for each in (wanted, value) if isinstance(each, list | dict)))
        try:
            for error in check(validator, wanted, value, schema) or ():
                allowance.spend()
                yield error
        except Unresolvable:
            return

    return keyword


@functools.cache
def _adapted(draft: Any) -> Any:
    ours: dict[str, Keyword] = {
        "multipleOf": _multiple_of,
        "enum": _enum,
        "pattern": _pattern,
        "required": _required,
        "dependentRequired": _dependent_required,
        "properties": _properties,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
    }
    keywords = {name: _counted(ours.get(name, stock)) for name, stock in draft.VALIDATORS.items()}
    extend: Any = validators.extend
    return extend(draft, keywords, type_checker=draft.TYPE_CHECKER.redefine("integer", _is_integer))


def draft_of(schema: Any) -> Any:
    return validators.validator_for(schema, default=Draft202012Validator)


def validator_for(schema: Any, draft: Any, **options: Any) -> Any:
    """The schema must hold no `$schema`, which brings the stock validator back.

    Nor may it hold both `patternProperties` and `unevaluatedProperties`, which runs them on Python's own `re`.
    """
    return _adapted(draft)(schema, registry=Registry(), **options)


def errors_in(value: Any, validator: Any, *, steps: int) -> Errors:
    """Raises TooCostly past that many steps."""
    _allowance.set(Allowance(steps))
    try:
        yield from validator.iter_errors(value)
    except RecursionError:
        raise TooCostly from None
