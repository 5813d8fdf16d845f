"""The turn of a rules agent that calls tools."""

from agents.engine.ledger import Ledger
from agents.engine.settling import Settlement
from agents.engine.state import Hold
from agents.expressions.compiling import ExpressionError, Scope
from agents.expressions.scopes import case_scope
from agents.models import Call, Step
from agents.rules.deciding import Undecided, first_match, rules_of, settle_rules
from agents.runner.journal import Journal, stored
from agents.runner.tool_calls import make_call
from core import db
from core.jsontext import JsonObject
from queues.vocabulary import Cause


@db.atomic
def _scope(hold: Hold) -> Scope:
    ledger, case = Ledger.holding(hold)
    ledger.read_contents([case.id])
    return case_scope(case, ledger.contents[case.id], ledger.now)


def _choose(hold: Hold, scope: Scope) -> JsonObject:
    rule = first_match(hold, scope)
    try:
        return {"rule": rule.number, "arguments": rule.arguments(scope)}
    except ExpressionError as error:
        raise rule.broken(hold, error) from None


async def _settlement(journal: Journal) -> Settlement:
    hold = journal.hold
    scope = await stored(_scope, hold)
    # The choice is journaled, since a condition on `now` could choose otherwise after a wait.
    chosen = (journal.recall() or await journal.write(Step.Kind.RULE, lambda: _choose(hold, scope))).content
    rule = rules_of(hold.setup)[int(chosen["rule"]) - 1]
    if rule.call is not None:
        call = await make_call(hold, journal.next_number, rule.call.connection, rule.call.tool, chosen["arguments"])
        if not call.is_done:
            cause = Cause.REJECTED if call.status == Call.Status.REJECTED else Cause.TOOL_ERROR
            return Settlement.failure(hold, cause, f"{call.tool} has not succeeded. {call.error}")
        scope = scope.including(args=call.arguments, result=call.result)
    return await db.in_thread(rule.settlement, hold, scope)


async def work(journal: Journal) -> None:
    try:
        settlement = await _settlement(journal)
    except Undecided as undecided:
        settlement = undecided.settlement
    await stored(settle_rules, [settlement])
