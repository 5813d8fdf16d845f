"""A rules agent's turn on a case: the first rule that matches names the ending."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from functools import lru_cache

from agents.engine.claiming import Batch, Claimed
from agents.engine.ledger import RunOver
from agents.engine.orders import ChildCase, Ending
from agents.engine.room import BacklogFull
from agents.engine.settling import Settlement, settle
from agents.engine.state import Hold
from agents.expressions.compiling import ExpressionError, Scope, compiled
from agents.expressions.scopes import case_scope
from agents.expressions.templates import template
from agents.setups import Setup
from agents.specs import Addition, Rule
from core import db, limits
from core.errors import Invalid, Problem
from core.validation import parse
from queues.vocabulary import Cause

logger = logging.getLogger(__name__)

BACKLOG_WAIT = timedelta(minutes=1)


class Undecided(Exception):
    """The rules gave no ending, so the platform gives this one."""

    def __init__(self, settlement: Settlement) -> None:
        self.settlement = settlement


class _Addition:
    def __init__(self, rule: Rule, addition: Addition) -> None:
        self.rows = template(addition.for_each, rule.place()) if addition.for_each else None
        self.case = template(
            addition.model_dump(exclude_defaults=True, exclude={"for_each"}), rule.place(addition), text=True
        )

    def cases(self, scope: Scope) -> Iterator[ChildCase]:
        if self.rows is None:
            yield parse(ChildCase, self.case(scope), at=("add",))
            return
        if not isinstance(rows := self.rows(scope), list):
            raise Invalid.field("for_each", "This must give a list.")
        for place, row in enumerate(rows):
            yield parse(ChildCase, self.case(scope.including(row=row)), at=("row", place))


class CompiledRule:
    def __init__(self, number: int, rule: Rule) -> None:
        self.number, self.call = number, rule.call
        self.when = compiled(rule.when) if rule.when else None
        self.arguments = template(rule.call.args if rule.call else {}, "case")
        self.additions = [_Addition(rule, addition) for addition in rule.add]
        written = rule.model_dump(exclude_defaults=True, exclude={"when", "call", "add"})
        ending = {"ending": rule.ending} | written.pop(rule.ending)
        changes = {"data" if field == "set" else field: value for field, value in written.items()}
        self.ending = template(ending | changes, rule.place(), text=True)

    def broken(self, hold: Hold, error: Exception) -> Undecided:
        reason = f"Rule {self.number} of {hold.setup.slug} could not be evaluated. {error}"
        return Undecided(Settlement.failure(hold, Cause.RULE_ERROR, reason))

    def settlement(self, hold: Hold, scope: Scope) -> Settlement:
        try:
            ending = parse(Ending, self.ending(scope))
            if self.additions:
                ending.add = []
                for case in (case for addition in self.additions for case in addition.cases(scope)):
                    if len(ending.add) == limits.ROWS_ADDED_BY_A_RULE:
                        raise Invalid.field("add", f"A rule adds at most {limits.ROWS_ADDED_BY_A_RULE:,} cases.")
                    ending.add.append(case)
        except (ExpressionError, Invalid) as error:
            return self.broken(hold, error).settlement
        return Settlement(hold, ending, rule=self.number)


@lru_cache(maxsize=4_096)
def rules_of(setup: Setup) -> list[CompiledRule]:
    return [CompiledRule(number, rule) for number, rule in enumerate(setup.spec.rules, start=1)]


def first_match(hold: Hold, scope: Scope) -> CompiledRule:
    for rule in rules_of(hold.setup):
        try:
            if rule.when is None or rule.when.holds(scope):
                return rule
        except ExpressionError as error:
            raise rule.broken(hold, error) from None
    reason = f'No rule of {hold.setup.slug} matches this case. Add one, or a last rule with no "when", then retry.'
    raise Undecided(Settlement.failure(hold, Cause.NO_ENDING, reason))


def decide(batch: Batch, claimed: Claimed) -> Settlement:
    """For rules that call no tool."""
    hold, scope = batch.hold(claimed), case_scope(claimed, batch.contents[claimed.id], batch.now, batch.news)
    try:
        return first_match(hold, scope).settlement(hold, scope)
    except Undecided as undecided:
        return undecided.settlement
    except Exception as error:
        if db.is_outage(error):
            raise
        # Whatever it was, it must not take the rest of the batch with it.
        logger.exception("Rules broke on case %s", claimed.id)
        return Settlement.failure(hold, Cause.RULE_ERROR, f"The rules could not be evaluated ({type(error).__name__}).")


@db.atomic
def settle_rules(settlements: list[Settlement]) -> None:
    """A rule cannot try something else, so an ending that is refused fails its case."""
    results = settle(settlements) if settlements else []
    second_tries = [
        _until_there_is_room(each, result)
        if isinstance(result, BacklogFull)
        else Settlement.failure(each.hold, Cause.RULE_ERROR, f"Rule {each.rule} was refused. {result.detail}")
        for each, result in zip(settlements, results, strict=True)
        if isinstance(result, Problem) and not isinstance(result, RunOver)
    ]
    if second_tries:
        settle_rules(second_tries)


def _until_there_is_room(refused: Settlement, full: BacklogFull) -> Settlement:
    """Put the whole rule off. An add that could never fit at once goes in by parts, if keys make repeating it safe."""
    hold, wanted, part = refused.hold, refused.ending.add or [], []
    if full.wanted > full.most:
        spec = hold.setup.spec
        counts_its_cases = refused.ending.wake_on or spec.max_cases_per_run or spec.ask_if_more_than is not None
        if counts_its_cases or not all(case.key for case in wanted):
            return Settlement.failure(hold, Cause.BACKLOG_FULL, f"Rule {refused.rule} was refused. {full.detail}")
        part = [wanted[place] for place in full.new_places[: full.room]]
    ending = Ending(ending="postpone", until=BACKLOG_WAIT, reason=f"{full.limit} Rule {refused.rule} waits for room.")
    ending.add = part
    return Settlement(hold, ending, outage=True, rule=refused.rule, backlog_full=True)
