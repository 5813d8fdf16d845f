"""What a person may change about a case, short of closing or retrying it. Each takes a case that is locked."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from agents.engine.correcting import corrected, is_worker
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState, Hold
from agents.engine.turns import follow_values
from agents.engine.updating import merged
from agents.engine.waking import forget_wait, wake
from agents.models import Agent
from core import db, limits
from core.errors import Conflict, Invalid
from core.jsontext import JsonObject
from core.validation import FILLED, STORABLE, Input, Note, Time
from queues.data import Data
from queues.models import Case, Event
from queues.new_cases import Label
from queues.priorities import PriorityName
from queues.vocabulary import Blocked, EventType, Priority, Status, WokenBy
from workspaces.actor import Actor

Labels = Annotated[list[Label], Field(max_length=limits.LABELS)]


class Amendment(Input):
    """What is left out stays as it is. A null `due_at` removes the due time."""

    title: Annotated[str, Field(max_length=limits.TITLE_CHARS), FILLED] | None = None
    data: Data = {}
    unset: list[Annotated[str, STORABLE]] = []
    priority: PriorityName | None = None
    add_labels: Labels = []
    remove_labels: Labels = []
    due_at: Time | None = None
    note: Note | None = None


class Edit(Amendment):
    # The case's version when the person looked. A field that has changed since is not overwritten.
    version: Annotated[int, Field(ge=1)] | None = None


def _properties(ledger: Ledger, case: CaseState) -> JsonObject:
    content = ledger.contents[case.id]
    priority = Priority(case.priority).name.lower()
    return {"title": content.title, "priority": priority, "labels": content.labels, "due_at": case.due_at}


def _amended_properties(before: JsonObject, amendment: Amendment) -> JsonObject:
    labels = dict.fromkeys([*before["labels"], *amendment.add_labels])
    if len(kept := [label for label in labels if label not in amendment.remove_labels]) > limits.LABELS:
        raise Invalid.field("add_labels", f"A case has at most {limits.LABELS} labels.")
    return {
        "title": amendment.title or before["title"],
        "priority": amendment.priority or before["priority"],
        "labels": kept,
        "due_at": amendment.due_at if "due_at" in amendment.model_fields_set else before["due_at"],
    }


def _refuse_if_changed_since(case: CaseState, version: int, detail: JsonObject) -> None:
    errors = {}
    for event in Event.objects.filter(case_id=case.id, seq__gt=version, type=EventType.UPDATED):
        for section, prefix in (("changes", "data."), ("properties", "")):
            for field in detail.get(section, {}).keys() & event.detail.get(section, {}).keys() - {"labels"}:
                errors[prefix + field] = [f"{event.actor or 'An agent'} changed this after you opened the case."]
    if errors:
        raise Conflict(Invalid(errors).detail, code="case_changed", errors=errors)


def amend(ledger: Ledger, case: CaseState, amendment: Amendment, by: Actor | Hold, *, seen: int | None = None) -> bool:
    """Whether anything changed. The ledger must have read the case's content. A refusal changes nothing."""
    content, before = ledger.contents[case.id], _properties(ledger, case)
    after = _amended_properties(before, amendment)
    properties = {name: {"before": before[name], "after": after[name]} for name in after if before[name] != after[name]}
    data, changes = merged(ledger, case, amendment.data, amendment.unset)
    if not (changes or properties):
        return False
    detail = {"changes": changes} | {name: v for name, v in (("properties", properties), ("note", amendment.note)) if v}
    if seen is not None:
        _refuse_if_changed_since(case, seen, detail)
    received = None
    if changes and isinstance(by, Actor) and not is_worker(by):
        was = content.received()
        received = corrected(was, content.data(), data)
        detail["was_received"] = {field: was[field] for field in changes if field in was}
    case.priority, case.due_at = Priority[after["priority"].upper()], after["due_at"]
    content.title, content.labels = after["title"], after["labels"]
    if changes or properties.keys() & {"title", "labels"}:
        ledger.replace_data(case, data, received)
    if changes:
        follow_values(ledger, [case])
    ledger.record(case, EventType.UPDATED, detail, by)
    return True


@db.atomic
def edit_case(*, actor: Actor, case: Case, edit: Edit) -> CaseState:
    ledger, state = Ledger.operated_on(actor, case)
    ledger.read_contents([case.id])
    amend(ledger, state, edit, actor, seen=edit.version)
    ledger.save()
    return state


@db.atomic
def comment_on(*, actor: Actor, case: Case, text: str, mentions: Sequence[str]) -> CaseState:
    """Later runs read it among the case's notes. `mentions` are addressees, as a request has them."""
    ledger, state = Ledger.operated_on(actor, case)
    ledger.record(state, EventType.COMMENTED, {"note": text} | ({"to": mentions} if mentions else {}), actor)
    ledger.save()
    return state


def run_now(ledger: Ledger, case: CaseState, by: Actor) -> None:
    if case.status != Status.POSTPONED:
        raise Conflict("Only a postponed case can be run now.", code="not_postponed")
    wake(ledger, case, WokenBy.PERSON, actor=by)


def send(ledger: Ledger, case: CaseState, agent: Agent, by: Actor, note: str | None) -> None:
    """It is no handover, so it counts against no cap and leaves nobody to hand back to."""
    if case.run_id or case.closed_at or case.blocked == Blocked.RELEASE:
        raise Conflict("Only a case that is in line or postponed can be sent to an agent.", code="not_waiting")
    case.agent_id, case.senders = agent.id, []
    forget_wait(case)
    # One that waits for its turn joins that agent's lane once it has it.
    if not case.blocked:
        ledger.move(case, Status.PENDING)
    ledger.record(case, EventType.SENT, {"to": agent.slug} | ({"note": note} if note else {}), by)
