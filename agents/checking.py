"""What would stop an agent's set-up from working, each with its place and its mend."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

from pydantic import ValidationError

from agents.engine.orders import ChildCase, parse_until
from agents.rules.expressions import ExpressionError, compiled
from agents.rules.templates import template_faults
from agents.specs import AgentSpec, Kind, Rule
from core import durations
from core.text import suggest
from core.validation import Path, faults

Faults = Iterator[tuple[Path, str]]

NEEDS = {Kind.RULES: ("rules",), Kind.MODEL: ("connection", "procedure"), Kind.WORKER: ()}
ONLY_FOR = {
    "rules": (Kind.RULES,),
    "connection": (Kind.MODEL,),
    "max_steps": (Kind.MODEL,),
    "retries": (Kind.WORKER, Kind.MODEL),
}
LONGEST_LEASE = timedelta(days=1)


@dataclass(frozen=True)
class Surroundings:
    """The workspace as it would be with the set-up published."""

    queues: Collection[str]
    agents: Mapping[str, AgentSpec]
    connections: Collection[str]


def agent_faults(slug: str, spec: AgentSpec, around: Surroundings) -> Faults:
    yield from _kind_faults(spec)
    yield from _wiring_faults(slug, spec, around)
    senders = [other for other, theirs in around.agents.items() if slug in theirs.hands_over_to]
    for number, rule in enumerate(spec.rules):
        for path, message in _rule_faults(rule, spec, senders):
            yield ("rules", number, *path), message


def _kind_faults(spec: AgentSpec) -> Faults:
    for field in NEEDS[spec.kind]:
        if not getattr(spec, field):
            yield (field,), f'A {spec.kind} agent needs "{field}". Add it.'
    for field, kinds in ONLY_FOR.items():
        if getattr(spec, field) and spec.kind not in kinds:
            yield (field,), f'Only a {" or ".join(kinds)} agent takes "{field}". Remove it, or change the kind.'
    # Our own processes renew once a second.
    shortest = timedelta(seconds=1 if spec.kind == Kind.WORKER else 2)
    if spec.lease is not None and not shortest <= spec.lease <= LONGEST_LEASE:
        yield ("lease",), f"Use a lease from {durations.spell(shortest)} to {durations.spell(LONGEST_LEASE)}."


def _wiring_faults(slug: str, spec: AgentSpec, around: Surroundings) -> Faults:
    links = (("consumes", "queue", around.queues), ("adds_to", "queue", around.queues))
    for field, noun, known in (*links, ("hands_over_to", "agent", around.agents)):
        seen = set()
        for place, name in enumerate(getattr(spec, field)):
            if name not in known:
                yield (field, place), f'There is no {noun} "{name}". Add it under "{noun}s". {suggest(name, known)}'
            elif name in seen:
                yield (field, place), f'"{name}" is listed twice. Remove one.'
            elif field == "adds_to" and name in spec.consumes:
                yield (field, place), f'{slug} also consumes "{name}", so it would never finish. Add to another queue.'
            elif field == "hands_over_to" and name == slug:
                yield (field, place), "An agent cannot hand over to itself. To come back later, postpone."
            seen.add(name)
    if spec.connection and spec.connection not in around.connections:
        mend = f"Create it first, with PUT /api/v1/connections/{spec.connection}."
        yield ("connection",), f'There is no model connection "{spec.connection}". {mend}'


def _rule_faults(rule: Rule, spec: AgentSpec, senders: list[str]) -> Faults:
    if rule.when:
        try:
            compiled(rule.when).check_is_condition()
        except ExpressionError as error:
            braces = ' A condition takes no "{{ }}".' if rule.when.lstrip().startswith("{{") else ""
            yield ("when",), f"{error}{braces}"
    yield from template_faults(rule.model_dump(exclude_defaults=True, exclude={"when"}), ())
    for field in rule.set.keys() & rule.unset:
        yield ("unset",), f'"{field}" is under "set" too. Either set it or unset it.'
    if rule.postpone and "{{" not in rule.postpone.until:
        try:
            parse_until(rule.postpone.until)
        except ValueError as error:
            yield ("postpone", "until"), str(error)
    if rule.handover and "{{" not in (to := rule.handover.to) and to not in (*spec.hands_over_to, *senders):
        yield ("handover", "to"), f'This agent may not hand over to "{to}". Add it to "hands_over_to".'
    for place, addition in enumerate(rule.add):
        if addition.queue not in spec.adds_to:
            yield ("add", place, "queue"), f'This agent may not add to "{addition.queue}". Add it to "adds_to".'
        fixed = {field: value for field, value in addition if value and "{{" not in str(value)}
        try:
            ChildCase.model_validate({"title": "Any"} | fixed)
        except ValidationError as error:
            yield from ((("add", place, *path), message) for path, message in faults(ChildCase, error))
