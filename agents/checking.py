"""What would stop an agent's set-up from working, each with its place and its mend."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from pydantic import ValidationError

from agents.connections.calling import known_tools
from agents.connections.models import Connection
from agents.engine.orders import ChildCase
from agents.expressions.compiling import ExpressionError, compiled
from agents.expressions.templates import template_faults
from agents.requests.audience import policy_faults
from agents.specs import AgentSpec, Kind, Rule
from core import durations
from core.text import suggest
from core.validation import Path, faults
from queues.working_time import parse_moment

Faults = Iterator[tuple[Path, str]]

NEEDS = {Kind.RULES: ("rules",), Kind.MODEL: ("connection", "procedure"), Kind.WORKER: (), Kind.PEOPLE: ()}
ONLY_FOR = {
    "rules": (Kind.RULES,),
    "connection": (Kind.MODEL,),
    "max_steps": (Kind.MODEL,),
    "max_time": (Kind.MODEL,),
    "retries": (Kind.WORKER,),
    "tools": (Kind.RULES, Kind.MODEL),
    "documents": (Kind.MODEL, Kind.PEOPLE),
    "team": (Kind.PEOPLE,),
}
LONGEST_LEASE = timedelta(days=1)


@dataclass(frozen=True)
class Surroundings:
    """The workspace as it would be with the set-up published."""

    workspace_id: UUID
    queues: Collection[str]
    agents: Mapping[str, AgentSpec]
    connections: Mapping[str, Connection]
    documents: Collection[str]
    teams: Collection[str]


def agent_faults(slug: str, spec: AgentSpec, around: Surroundings) -> Faults:
    yield from _kind_faults(spec)
    yield from _wiring_faults(slug, spec, around)
    yield from _tool_faults(spec, around)
    yield from _condition_faults(spec.complete_when, "complete_when", ("complete_when",))
    yield from _within(("asks",), policy_faults(around.workspace_id, spec.asks) if spec.asks else ())
    senders = [other for other, theirs in around.agents.items() if slug in theirs.hands_over_to]
    for number, rule in enumerate(spec.rules):
        yield from _within(("rules", number), _rule_faults(rule, spec, senders))


def _within(prefix: Path, found: Iterable[tuple[Path, str]]) -> Faults:
    return (((*prefix, *path), message) for path, message in found)


def _condition_faults(source: str | None, place: str, path: Path) -> Faults:
    try:
        compiled(source or "true", place).check_is_condition()
    except ExpressionError as error:
        braces = ' A condition takes no "{{ }}".' if (source or "").lstrip().startswith("{{") else ""
        yield path, f"{error}{braces}"


def _tool_faults(spec: AgentSpec, around: Surroundings) -> Faults:
    offering = {slug: each for slug, each in around.connections.items() if each.kind != Kind.MODEL}
    for place, grant in enumerate(spec.tools):
        here = ("tools", place)
        if grant.connection not in offering:
            mend = f"Create it first. {suggest(grant.connection, offering)}"
            yield (*here, "connection"), f'There is no connection "{grant.connection}" with tools. {mend}'
        elif spec.grant(grant.connection, grant.tool) is not grant:
            yield here, "This tool is granted twice. Keep one."
        elif (tools := known_tools(offering[grant.connection])) is not None:
            if grant.tool not in tools:
                mend = f"{suggest(grant.tool, tools)} If it is new, test the connection first."
                yield (*here, "tool"), f'"{grant.connection}" has no tool "{grant.tool}". {mend}'
            elif takes := tools[grant.tool].schema.get("properties"):
                for field in grant.pin.keys() - takes.keys():
                    yield (*here, "pin", field), f'{grant.tool} has no argument "{field}". {suggest(field, takes)}'
        yield from template_faults(grant.pin, "case", (*here, "pin"))
        for field, source in grant.pin.items():
            if isinstance(source, str) and source.startswith("data."):
                yield (*here, "pin", field), f'This would be sent as that very text. Write "{{{{ {source} }}}}".'
        if grant.approval:
            yield from _condition_faults(grant.approval.when, "approval", (*here, "approval", "when"))
            yield from _within((*here, "approval"), policy_faults(around.workspace_id, grant.approval))


def _kind_faults(spec: AgentSpec) -> Faults:
    for field in NEEDS[spec.kind]:
        if not getattr(spec, field):
            yield (field,), f'A {spec.kind} agent needs "{field}". Add it.'
    for field, kinds in ONLY_FOR.items():
        if getattr(spec, field) and spec.kind not in kinds:
            yield (field,), f'Only a {" or ".join(kinds)} agent takes "{field}". Remove it, or change the kind.'
    if spec.asks and spec.kind not in (Kind.MODEL, Kind.WORKER) and spec.ask_if_more_than is None:
        yield ("asks",), f'A {spec.kind} agent asks only under "ask_if_more_than". Add that, or remove this.'
    for field in ("max_cases_per_run", "ask_if_more_than"):
        if getattr(spec, field) is not None and not spec.adds_to:
            yield (field,), 'This agent adds to no queue. Add one to "adds_to", or remove this.'
    if spec.max_cases_per_run and (spec.ask_if_more_than or 0) >= spec.max_cases_per_run:
        most = f"A run adds at most {spec.max_cases_per_run:,} cases"
        yield ("ask_if_more_than",), f"{most}, so nobody would ever be asked. Lower this, or remove it."
    # The runner renews once a second.
    shortest = timedelta(seconds=1 if spec.kind == Kind.WORKER else 2)
    if spec.lease is not None and not shortest <= spec.lease <= LONGEST_LEASE:
        yield ("lease",), f"Use a lease from {durations.spell(shortest)} to {durations.spell(LONGEST_LEASE)}."


def _wiring_faults(slug: str, spec: AgentSpec, around: Surroundings) -> Faults:
    links = (("consumes", "queue", around.queues), ("adds_to", "queue", around.queues))
    for field, noun, known in (
        *links,
        ("hands_over_to", "agent", around.agents),
        ("documents", "document", around.documents),
    ):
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
    if spec.team and spec.team not in around.teams:
        yield ("team",), f'There is no team "{spec.team}". {suggest(spec.team, around.teams)}'
    if spec.connection and getattr(around.connections.get(spec.connection), "kind", None) != Kind.MODEL:
        mend = f"Create it first, with PUT /api/v1/connections/{spec.connection}."
        yield ("connection",), f'There is no model connection "{spec.connection}". {mend}'


def _rule_faults(rule: Rule, spec: AgentSpec, senders: list[str]) -> Faults:
    yield from _condition_faults(rule.when, "case", ("when",))
    if rule.call:
        yield from template_faults(rule.call.args, "case", ("call", "args"))
        if spec.grant(rule.call.connection, rule.call.tool) is None:
            yield ("call", "tool"), f'This agent may not call "{rule.call.tool}". Add it to "tools".'
    outcome = rule.model_dump(exclude_defaults=True, exclude={"when", "call", "add"})
    yield from template_faults(outcome, rule.place(), ())
    for field in rule.set.keys() & rule.unset:
        yield ("unset",), f'"{field}" is under "set" too. Either set it or unset it.'
    if rule.postpone and "{{" not in rule.postpone.until:
        try:
            parse_moment(rule.postpone.until)
        except ValueError as error:
            yield ("postpone", "until"), str(error)
    if rule.handover and "{{" not in (to := rule.handover.to) and to not in (*spec.hands_over_to, *senders):
        yield ("handover", "to"), f'This agent may not hand over to "{to}". Add it to "hands_over_to".'
    for place, addition in enumerate(rule.add):
        yield from template_faults(addition.for_each, rule.place(), ("add", place, "for_each"))
        yield from template_faults(addition.model_dump(exclude={"for_each"}), rule.place(addition), ("add", place))
        if addition.queue not in spec.adds_to:
            yield ("add", place, "queue"), f'This agent may not add to "{addition.queue}". Add it to "adds_to".'
        if addition.for_each and "{{" not in addition.for_each:
            yield ("add", place, "for_each"), 'Write an expression that gives a list, as in "{{ result.rows }}".'
        fixed = {field: value for field, value in addition if value and "{{" not in str(value) and field != "for_each"}
        try:
            ChildCase.model_validate({"title": "Any"} | fixed)
        except ValidationError as error:
            yield from _within(("add", place), faults(ChildCase, error))
