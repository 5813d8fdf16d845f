"""Why a call needs a person first. Each reason has a code, so that an approval can be matched to what it covered."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from agents.engine.history import as_records
from agents.expressions.compiling import ExpressionError, Scope, compiled
from agents.grants import NEVER, Grant
from agents.models import Call
from core.jsontext import JsonObject

UNCERTAIN = (Call.Status.STARTED, Call.Status.UNKNOWN)
REPEATS = frozenset({"unknown_outcome", "already_done"})


def same(one: Any, other: Any) -> bool:
    """Equal as a service would see it: 900 is 900.00, but true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(value, other[field]) for field, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def effects(calls: Sequence[Call]) -> list[Call]:
    """The calls that had, or may have had, their effect. Tries that share a key count once unless each succeeded."""
    succeeded = {call.idempotency_key for call in calls if call.status == Call.Status.SUCCEEDED}
    latest_try = {call.idempotency_key: call for call in calls if call.status in UNCERTAIN}
    return [
        call
        for call in calls
        if call.status == Call.Status.SUCCEEDED
        or (latest_try.get(call.idempotency_key) is call and call.idempotency_key not in succeeded)
    ]


def repeat_reasons(arguments: JsonObject, same_tool: Sequence[Call]) -> Iterator[tuple[str, str]]:
    # Whatever the arguments: after a time-out, a model tends to try again in other words.
    if any(call.status in UNCERTAIN for call in same_tool):
        yield (
            "unknown_outcome",
            "An earlier call to this tool on this case got no answer, and may have gone through. Check the other"
            " system first. Approving sends this call; rejecting sends nothing.",
        )
    if any(
        call.status == Call.Status.SUCCEEDED and (same(call.arguments, arguments) or same(call.asked, arguments))
        for call in same_tool
    ):
        yield "already_done", "This call already succeeded on this case. Approving does it a second time."


def rejection_reasons(grant: Grant, same_tool: Sequence[Call]) -> Iterator[tuple[str, str]]:
    """After a no, an agent must not just try a smaller amount."""
    conditional = (
        grant.approval is not None and grant.approval.when not in (None, NEVER) and not grant.approval.per_call
    )
    if conditional and any(call.status == Call.Status.REJECTED for call in same_tool):
        yield "rejected_before", "An earlier call to this tool on this case was rejected."


def _amount(value: Any, in_text: bool) -> int | Decimal | None:
    if in_text and isinstance(value, str):
        with suppress(ValueError):
            return Decimal(repr(float(value))) if math.isfinite(float(value)) else None
    return value if isinstance(value, int | Decimal) and not isinstance(value, bool) else None


def _totals(value: Any, earlier: Sequence[Any], in_text: bool) -> Any:
    """Each number plus the earlier ones in its place. Those of the other sign are left out, or they could hide it."""
    if isinstance(value, dict):
        objects = [each for each in earlier if isinstance(each, dict)]
        return {field: _totals(inner, [each.get(field) for each in objects], in_text) for field, inner in value.items()}
    if (own := _amount(value, in_text)) is None:
        return value
    amounts = (_amount(each, in_text) for each in earlier)
    return sum((each for each in amounts if each is not None and (each < 0) == (own < 0)), start=own)


def approval_reasons(
    grant: Grant, read_only: bool, scope: Scope, arguments: JsonObject, earlier: Sequence[Call]
) -> Iterator[tuple[str, str]]:
    approval = grant.approval
    if approval is None or approval.when is None:
        if approval is not None or not read_only:
            yield "always", "Every call to this tool needs approval."
        return
    condition = compiled(approval.when, "approval")
    scope = scope.including(args=arguments, calls=as_records(earlier) if "calls" in condition.words else [])
    try:
        if condition.holds(scope):
            yield "condition", f"Approval is needed when {condition.source}."
            return
    except ExpressionError as error:
        yield "condition", f"The condition for approval could not be evaluated. {error}"
        return
    # An agent must not slip under a limit by splitting an amount, or by rewriting the case first.
    dodges = {"as the case was received": scope.including(data=scope.documents["received"].exact)}
    same_tool = [call.arguments for call in earlier if (call.connection, call.tool) == (grant.connection, grant.tool)]
    # A condition that reads `calls` does its own adding up.
    if same_tool and not (approval.per_call or read_only or "calls" in condition.words):
        converts_text = not condition.words.isdisjoint(("double", "int"))
        totals = _totals(arguments, same_tool, converts_text)
        dodges["with this case's earlier calls added in"] = scope.including(args=totals)
    for how, variant in dodges.items():
        try:
            if condition.holds(variant):
                yield "condition", f"Approval is needed when {condition.source}, which holds {how}."
                return
        except ExpressionError:
            continue
