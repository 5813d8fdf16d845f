"""Why a call needs a person first. Each reason has a code, so that an approval can be matched to what it covered."""

from collections.abc import Iterator, Sequence
from typing import Any

from agents.calls.totals import with_totals
from agents.engine.history import as_records
from agents.expressions.compiling import ExpressionError, Scope, compiled
from agents.grants import NEVER, Grant
from agents.models import Call, Request
from core.jsontext import JsonObject

UNCERTAIN = (Call.Status.STARTED, Call.Status.UNKNOWN)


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


def repeat_reasons(arguments: JsonObject, same_tool: Sequence[Call], safe: bool) -> Iterator[tuple[str, str]]:
    # Whatever the arguments: after a time-out, a model tends to try again in other words. That would carry a new key,
    # so even a tool that is safe to repeat would not drop it.
    if any(call.status in UNCERTAIN and not (safe and same(call.arguments, arguments)) for call in same_tool):
        yield (
            "unknown_outcome",
            "An earlier call to this tool on this case got no answer, and may have gone through. Check the other"
            " system first. Approving sends this call; nothing else does.",
        )
    if not safe and twin_that_succeeded(arguments, same_tool):
        yield "already_done", "This call already succeeded on this case. Approving does it a second time."


def twin_that_succeeded(arguments: JsonObject, same_tool: Sequence[Call]) -> Call | None:
    twins = (call for call in reversed(same_tool) if same(call.arguments, arguments) or same(call.asked, arguments))
    return next((call for call in twins if call.status == Call.Status.SUCCEEDED), None)


def rejection_reasons(grant: Grant, same_tool: Sequence[Call]) -> Iterator[tuple[str, str]]:
    """After a no, an agent must not just try a smaller amount."""
    approval = grant.approval
    conditional = approval is not None and approval.when not in (None, NEVER) and not approval.per_call
    if conditional and any(call.request and call.request.status == Request.Status.REJECTED for call in same_tool):
        yield "rejected_before", "An earlier call to this tool on this case was rejected."


def _readings(
    scope: Scope, words: frozenset[str], arguments: JsonObject, earlier: Sequence[Call], counted: Sequence[Call]
) -> Iterator[tuple[str, Scope]]:
    """The call as it is, then as it would be had the agent not rewritten the case or split an amount."""
    calls = [("", scope.including(args=arguments, calls=as_records(earlier) if "calls" in words else []))]
    if counted:
        # Those that are added in leave `calls`, or a condition that sums it would count them twice.
        others = as_records(call for call in earlier if call not in counted) if "calls" in words else []
        totals = with_totals(arguments, [call.arguments for call in counted], words)
        calls += [
            (" with this case's earlier calls added in", scope.including(args=each, calls=others)) for each in totals
        ]
    for how, reading in calls:
        yield how, reading
        if "data" in words:
            yield f"{how} as the case was received", reading.including(data=scope.documents["received"].exact)


def approval_reasons(
    grant: Grant, read_only: bool, scope: Scope, arguments: JsonObject, earlier: Sequence[Call], tried: Sequence[Call]
) -> Iterator[tuple[str, str]]:
    """`tried` are this tool's earlier calls that reached the service."""
    approval = grant.approval
    if approval is None or approval.when is None:
        if approval is not None or not read_only:
            yield "always", "Every call to this tool needs approval."
        return
    condition = compiled(approval.when, "approval")
    counted = [] if approval.per_call or read_only else tried
    for how, reading in _readings(scope, condition.words, arguments, earlier, counted):
        try:
            if condition.holds(reading):
                yield "condition", f"Approval is needed when {condition.source}{how and f', which holds{how}'}."
                return
        except ExpressionError as error:
            yield "condition", f"The condition for approval could not be evaluated{how}. {error}"
            return
