"""Doing what a trigger is set up to do with a tick, a delivery or a message."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from agents.engine.adding import Added, add_cases
from agents.engine.producing import start_producer
from agents.engine.signaling import Sent, Signal, send_signal, send_signal_by_key
from agents.expressions.compiling import ExpressionError, Scope, compiled
from agents.expressions.templates import template
from casework.triggers import history
from casework.triggers.alerting import alert_if_stuck
from casework.triggers.models import Outcome, Trigger
from casework.triggers.rights import actor_of
from casework.triggers.specs import SendSignal
from casework.triggers.starting import with_message
from core import clock
from core.errors import Invalid, NotFound, Problem
from core.jsontext import JsonObject
from core.validation import Id, Input, parse
from queues.models import Case
from queues.new_cases import Key, NewCase
from workspaces.actor import Actor

_SIGNALED = {
    "woke": "Woke the case with the signal “{}”.",
    "kept": "Sent the signal “{}”, which the case's next run will see.",
    "closed": "Sent the signal “{}”. The case had closed.",
    "early": "Kept the signal “{}” for a case that has not arrived yet.",
}


class MappingFailed(Problem):
    status = 422
    code = "mapping_failed"


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    code: str
    detail: str
    case_id: UUID | None = None
    title: str = ""

    def record(self, trigger: Trigger, title: str = "") -> None:
        history.record(trigger, self.outcome, self.code, self.detail, title=title or self.title, case_id=self.case_id)


FILTERED = Result(Outcome.SKIPPED, "filtered", "It does not meet the condition.")


class _Address(Input):
    key: Key | None = None
    case: Id | None = None


def scope_of(**documents: Any) -> Scope:
    return Scope({"now": clock.now}, {}).including(**documents)


def render(trigger: Trigger, field: str, value: Any, scope: Scope) -> Any:
    try:
        return template(value, trigger.kind, text=not field.endswith(".data"))(scope)
    except ExpressionError as error:
        raise MappingFailed(f"{field}: {error}", errors={field: [str(error)]}) from None


def is_wanted(trigger: Trigger, scope: Scope) -> bool:
    try:
        return not (when := trigger.stored_spec.get("when")) or compiled(when, trigger.kind).holds(scope)
    except ExpressionError as error:
        raise MappingFailed(f"when: {error}", errors={"when": [str(error)]}) from None


def signaled(sent: Sent, name: str, title: str = "") -> Result:
    return Result(Outcome.FIRED, "signaled", _SIGNALED[sent.outcome].format(name), sent.case, title)


def _signal(actor: Actor, trigger: Trigger, fields: JsonObject) -> Result:
    assert trigger.queue
    signal = parse(Signal, {"name": fields["name"], "data": fields["data"]}, at=("signal",))
    to = parse(_Address, {each: fields.get(each) for each in ("key", "case")}, at=("signal",))
    if to.key:
        sent = send_signal_by_key(actor=actor, queue=trigger.queue, key=to.key, signal=signal)
    elif to.case is None:
        raise Invalid.field("signal", "Its expression gave null, so the signal names no case.")
    elif case := Case.objects.filter(id=to.case, queue_id=trigger.queue.id).first():
        sent = send_signal(actor=actor, case=case, signal=signal)
    else:
        raise NotFound(f"There is no case {to.case} in the trigger's queue.")
    return signaled(sent, signal.name, to.key or str(to.case))


def _add(actor: Actor, trigger: Trigger, new: NewCase) -> Added:
    source = {"kind": trigger.kind, "trigger": trigger.slug}
    if trigger.agent:
        alert_if_stuck(trigger, trigger.agent)
        return start_producer(actor=actor, agent=trigger.agent, new=new, source=source)
    assert trigger.queue
    return add_cases(actor=actor, queue=trigger.queue, cases=[new], source=source)[0]


def act(trigger: Trigger, scope: Scope, defaults: JsonObject, actor: Actor | None = None) -> Result:
    """`defaults` fill what the set-up leaves out. A caller that goes on after a refusal needs a savepoint."""
    actor, (name, effect) = actor or actor_of(trigger), trigger.spec.effect
    written = {field: value for field, value in effect if value is not None and field not in ("queue", "agent")}
    rendered = {field: render(trigger, f"{name}.{field}", value, scope) for field, value in written.items()}
    fields = defaults | {field: value for field, value in rendered.items() if value is not None or field == "data"}
    try:
        if isinstance(effect, SendSignal):
            return _signal(actor, trigger, {"name": None} | fields)
        fields["data"] = with_message(fields["data"], fields.pop("message", None))
        added = _add(actor, trigger, new := parse(NewCase, fields, at=(name,)))
    except Invalid as error:
        raise MappingFailed(error.detail, errors=error.errors) from None
    if not added.created:
        differs = " Its data differs, which is noted on the first case." if added.data_differs else ""
        return Result(Outcome.SKIPPED, "duplicate", f"Its key has been used before.{differs}", added.id, new.title)
    code, detail = ("started", "Started a run.") if trigger.agent else ("added", "Added a case.")
    return Result(Outcome.FIRED, code, detail, added.id, new.title)
