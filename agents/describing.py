"""Cases, events and runs as the API shows them and agents read them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from uuid import UUID

from agents.engine.state import CaseState
from agents.models import Agent, Call, Revision, Run, Step
from agents.setups import agent_slug, queue_slug, setup_of
from core.jsontext import JsonObject, trimmed
from queues.models import Case, CaseContent, Event, Queue
from queues.vocabulary import EventType, Priority
from workspaces.actor import Actor

NOTES_SHOWN = 50


def _hidden(viewer: Actor | None, case_ids: Collection[UUID]) -> set[UUID]:
    if viewer is None or not case_ids or not (barred := viewer.barred(Queue) | viewer.barred(Agent)):
        return set()
    return set(Case.objects.filter(id__in=case_ids, queue_id__in=barred).values_list("id", flat=True))


def _wake_on(case: Case | CaseState) -> JsonObject:
    return {"signals": case.wake_on_signals or [], "children": bool(case.wake_on_children)}


def describe_cases(cases: Sequence[Case | CaseState], viewer: Actor | None) -> list[JsonObject]:
    """`viewer` is None for an agent's own reading."""
    rows = CaseContent.objects.filter(case_id__in=[case.id for case in cases])
    fields = ("case_id", "title", "data", "key", "labels", "parent_id", "generation", "correlation_id")
    contents = {row.case_id: row for row in rows.values_list(*fields, named=True)}
    hidden = _hidden(viewer, {content.parent_id for content in contents.values() if content.parent_id})
    described = []
    for case in cases:
        content = contents[case.id]
        parent_id = None if content.parent_id in hidden else content.parent_id
        described.append(
            {
                "id": case.id,
                "queue": None if case.is_input else queue_slug(case.queue_id),
                "version": case.version,
                "title": content.title,
                "data": content.data,
                "key": content.key,
                "priority": Priority(case.priority).name.lower(),
                "labels": content.labels,
                "status": case.status,
                "agent": case.agent_id and agent_slug(case.agent_id),
                "run": case.run_id,
                "reason": case.reason,
                "cause": case.cause,
                "postponed_until": case.postponed_until,
                "requested_until": case.requested_until,
                "wake_on": _wake_on(case) if case.postponed_until else None,
                "blocked": case.blocked,
                "postpones": case.postpones,
                "handovers": case.handovers,
                "sender": agent_slug(case.senders[-1]) if case.senders else None,
                "parent": parent_id if content.generation else None,
                "input": None if content.generation else parent_id,
                "correlation_id": content.correlation_id,
                "due_at": case.due_at,
                "created_at": case.created_at,
                "updated_at": case.updated_at,
                "closed_at": case.closed_at,
            }
        )
    return described


def describe_case(case: Case | CaseState, viewer: Actor | None) -> JsonObject:
    return describe_cases([case], viewer)[0]


def _origin(event: Event) -> str | None:
    """The case or input whose run added this event's case."""
    return (event.detail.get("parent") or event.detail.get("input")) if event.type == EventType.CREATED else None


def as_seen_by(viewer: Actor, events: Iterable[Event]) -> list[Event]:
    """With all that they say of relatives in restricted queues, and of restricted inputs, taken out."""
    events = list(events)
    born = [(event, UUID(named)) for event in events if (named := _origin(event))]
    hidden = _hidden(viewer, [origin for _, origin in born])
    for event, origin in born:
        if origin in hidden:
            event.detail, event.run_id = {}, None
    if not (barred := set(map(queue_slug, viewer.barred(Queue)))):
        return events
    for event in events:
        if event.type == EventType.RUN_ADDED_CASES:
            event.detail = {"cases": [case for case in event.detail["cases"] if case["queue"] not in barred]}
        elif event.type == EventType.RUN_LEFT_OVER and barred.intersection(event.detail["queues"]):
            event.detail = event.detail | {"titles": [], "queues": []}
    return events


def describe_events(events: Iterable[Event], viewer: Actor) -> list[JsonObject]:
    return [describe_event(event) for event in as_seen_by(viewer, events)]


def describe_event(event: Event) -> JsonObject:
    return {
        "id": event.id,
        "case": event.case_id,
        "seq": event.seq,
        "type": event.type,
        "at": event.at,
        "agent": event.agent_id and agent_slug(event.agent_id),
        "run": event.run_id,
        "actor": event.actor,
        "detail": event.detail,
    }


def notes_on(case_ids: Collection[UUID]) -> dict[UUID, list[JsonObject]]:
    """What earlier runs and people wrote on each case, oldest first: notes, and reasons for postponing or failing."""
    notes: defaultdict[UUID, list[JsonObject]] = defaultdict(list)
    silent = (
        EventType.CREATED,
        EventType.INPUT_RECEIVED,
        EventType.SIGNALED,
        EventType.DUPLICATED,
        EventType.RUN_STARTED,
        EventType.RUN_ADDED_CASES,
        EventType.AGENT_PAUSED,
        EventType.CALL_FINISHED,
    )
    for event in Event.objects.filter(case_id__in=case_ids).exclude(type__in=silent).order_by("case_id", "seq"):
        said = [event.detail[field] for field in ("reason", "note") if field in event.detail]
        if event.type == EventType.REQUEST_CLOSED:
            said = [f"{event.detail['title']} ({event.detail['status']}) {event.detail['answer']}".strip()]
        if text := "\n".join(said):
            author = event.actor or (event.agent_id and agent_slug(event.agent_id))
            notes[event.case_id].append({"at": event.at, "by": author, "event": event.type, "text": text})
    return {case_id: notes[case_id][-NOTES_SHOWN:] for case_id in case_ids}


def describe_call(call: Call) -> JsonObject:
    fields = ("id", "step", "connection", "tool", "arguments", "status", "result", "idempotency_key", "finished_at")
    described = {field: getattr(call, field) for field in fields}
    return described | {"error": call.error or None, "request": call.request_id, "at": call.created_at}


def may_read_transcript(viewer: Actor, run: Run) -> bool:
    """An agent can look into every queue that it is assigned to, and its transcript holds what it saw."""
    spec = setup_of(run.revision_id).spec
    return {*spec.consumes, *spec.adds_to}.isdisjoint(map(queue_slug, viewer.barred(Queue)))


def case_or_input(case_id: UUID, *, is_input: bool) -> JsonObject:
    return {"case": None, "input": case_id} if is_input else {"case": case_id, "input": None}


def describe_run(run: Run, viewer: Actor) -> JsonObject:
    setup = setup_of(run.revision_id)
    steps = list(Step.objects.filter(run=run).order_by("number"))
    costs = [step.cost for step in steps if step.cost is not None]
    shown = steps if may_read_transcript(viewer, run) else []
    return {
        "id": run.id,
        **case_or_input(run.case_id, is_input=Case.objects.filter(id=run.case_id, queue_id=run.agent_id).exists()),
        "agent": setup.slug,
        "revision": setup.number,
        "status": run.status,
        "attempt": run.attempt,
        "started_at": run.started_at,
        "ended_at": run.ended_at,
        "lease_expires_at": None if run.ended_at else run.lease_expires_at,
        "input_tokens": sum(step.input_tokens for step in steps),
        "output_tokens": sum(step.output_tokens for step in steps),
        "cost": trimmed(sum(costs, Decimal())) if costs else None,
        "transcript": [{"kind": step.kind, "at": step.created_at} | step.content for step in shown],
        "calls": [describe_call(call) for call in run.calls.order_by("id")],
    }


def describe_agent(agent: Agent) -> JsonObject:
    """Its live set-up. An agent that has only a draft has no revision."""
    state = {"name": agent.name, "paused": agent.paused_at is not None, "paused_reason": agent.paused_reason or None}
    state["restricted"] = agent.restricted
    if agent.live_revision_id is None:
        return {"slug": agent.slug, "revision": None, "kind": agent.kind} | state
    setup = setup_of(agent.live_revision_id)
    wiring = setup.spec.model_dump(include={"consumes", "adds_to", "hands_over_to"})
    return {"slug": agent.slug, "revision": setup.number} | setup.spec.stored() | wiring | state


def describe_revision(revision: Revision, agent: Agent) -> JsonObject:
    state = "live" if revision.id == agent.live_revision_id else "past" if revision.published_at else "draft"
    fields = ("id", "author", "source", "created_at", "spec")
    return {"number": revision.number or None, "state": state} | {field: getattr(revision, field) for field in fields}
