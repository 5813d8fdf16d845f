"""A rules agent's turn on a case: the first rule that matches names the ending."""

from functools import lru_cache
from typing import NamedTuple

from agents.engine.claiming import Batch, Claimed
from agents.engine.orders import Ending
from agents.engine.settling import Settlement
from agents.rules.expressions import Expression, ExpressionError, Scope, compiled
from agents.rules.templates import Render, template
from agents.setups import Setup, agent_slug, queue_slug
from agents.specs import Rule
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import parse
from queues.vocabulary import Cause, Priority

PRIORITY_NAMES = {priority.value: priority.name.lower() for priority in Priority}


class _Compiled(NamedTuple):
    when: Expression | None
    render: Render


def order_of(rule: Rule) -> JsonObject:
    """The rule's outcome in the shape of an `Ending`, with its templates still in it."""
    written = rule.model_dump(exclude_defaults=True, exclude={"when"})
    ending: JsonObject = written.pop(rule.ending)
    changes = {"data" if field == "set" else field: value for field, value in written.items()}
    return {"ending": rule.ending} | ending | changes


@lru_cache(maxsize=4_096)
def _compile(setup: Setup) -> list[_Compiled]:
    return [
        _Compiled(compiled(rule.when) if rule.when else None, template(order_of(rule), text=True))
        for rule in setup.spec.rules
    ]


def _scope(batch: Batch, claimed: Claimed) -> Scope:
    content = batch.contents[claimed.case_id]
    variables = {
        "id": str(claimed.case_id),
        "title": content.title,
        "key": content.key,
        "queue": queue_slug(claimed.queue_id),
        "priority": PRIORITY_NAMES[claimed.priority],
        "labels": content.labels,
        "correlation_id": content.correlation_id,
        "postpones": claimed.postpones,
        "handovers": claimed.handovers,
        "sender": claimed.sender_id and agent_slug(claimed.sender_id),
        "now": batch.now,
    }
    return Scope(content.data_text, variables)


def decide(batch: Batch, claimed: Claimed) -> Settlement:
    hold, scope = batch.hold(claimed), _scope(batch, claimed)
    for number, rule in enumerate(_compile(batch.setup), start=1):
        try:
            if rule.when is None or rule.when.holds(scope):
                return Settlement(hold, parse(Ending, rule.render(scope)), rule=number)
        except (ExpressionError, Invalid) as error:
            reason = f"Rule {number} of {batch.setup.slug} could not be evaluated. {error}"
            return Settlement.failure(hold, Cause.RULE_ERROR, reason)
    reason = f'No rule of {batch.setup.slug} matches this case. Add one, or a last rule with no "when", then retry.'
    return Settlement.failure(hold, Cause.NO_ENDING, reason)
