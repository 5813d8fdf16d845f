"""Why a call needs a person first. Each reason has a code, so that an approval can be matched to what it covered."""

from collections.abc import Iterator, Sequence
from typing import Any

from agents.calls.totals import with_totals
from agents.engine.history import as_records
from agents.expressions.compiling import ExpressionError, Scope, compiled
from agents.grants import NEVER, Grant
from agents.models import Call, Request
from agents.models.requests import REPEATS
from core import jsontext
from core.jsontext import JsonObject
from core.text import clip

# The reasons that an approval covers for one sending only.
DOUBTS = REPEATS | {"other_in_doubt"}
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


def twin_of(call: Call, same_tool: Sequence[Call]) -> Call | None:
    """The latest of these that is the same call, as it was asked for or as it ran."""
    twins = (
        each for each in reversed(same_tool) if same(each.arguments, call.arguments) or same(each.asked, call.asked)
    )
    return next(twins, None)


def _spelled(call: Call) -> str:
    fields = (
        f"{name} {value if isinstance(value, str) else jsontext.dumps(value)}" for name, value in call.arguments.items()
    )
    return clip(", ".join(fields), 300)


def repeat_reasons(call: Call, same_tool: Sequence[Call], safe: bool) -> Iterator[tuple[str, str]]:
    """Being safe to repeat covers only the very same arguments, since others go out with a new key."""
    risky = [each for each in same_tool if not (safe and same(each.arguments, call.arguments))]
    if (twin := twin_of(call, risky)) is not None:
        ran_as = "" if same(twin.arguments, call.arguments) else f" (it was edited to: {_spelled(twin)})"
        if twin.status in UNCERTAIN:
            advice = "Check the other system first. Approving sends it again."
            yield (
                "unknown_outcome",
                f"This call was sent before{ran_as} and got no answer, so it may have gone through. {advice}",
            )
        else:
            yield "already_done", f"This call already succeeded on this case{ran_as}. Approving does it a second time."
    # After a time-out, a model tends to try again in other words.
    if others := [each for each in risky if each.status in UNCERTAIN and each is not twin]:
        earlier = f"Another call to this tool ({_spelled(others[-1])}) got no answer, and may have gone through."
        yield "other_in_doubt", f"{earlier} Check that this one does not do the same thing again."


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
