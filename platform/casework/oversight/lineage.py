"""The journey of everything that one event began: its cases, and each one's stages."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from agents.setups import agent_slug, queue_slug
from core import clock
from core.jsontext import JsonObject
from core.validation import Id, Input
from queues.models import INHERITED, Case, CaseContent, Event
from queues.new_cases import Key
from queues.vocabulary import CLOSED, EventType, Status
from workspaces.actor import Actor

CASES = 200
EVENTS = 10_000
# The status that a case has after each event that changes it.
AFTER: dict[str, Status] = {
    EventType.CREATED: Status.PENDING,
    EventType.RUN_STARTED: Status.IN_PROGRESS,
    EventType.RUN_RESUMED: Status.IN_PROGRESS,
    EventType.REQUEST_OPENED: Status.NEEDS_INPUT,
    EventType.POSTPONED: Status.POSTPONED,
    EventType.COMPLETED: Status.COMPLETED,
    EventType.FAILED: Status.FAILED,
    EventType.CANCELED: Status.CANCELED,
} | dict.fromkeys(
    (
        *(EventType.HANDED_OVER, EventType.WOKEN, EventType.RETRIED, EventType.SENT, EventType.REQUEST_CLOSED),
        *(EventType.RUN_LOST, EventType.RUN_RELEASED, EventType.RUN_INTERRUPTED),
    ),
    Status.PENDING,
)


class Start(Input):
    case: Id | None = None
    correlation_id: Key | None = None

    def correlation_id_for(self, actor: Actor) -> str | None:
        if self.case is None:
            return self.correlation_id
        case = actor.find(Case, id=self.case)
        return CaseContent.objects.values_list("correlation_id", flat=True).get(case=case)


def _members(actor: Actor, correlation_id: str, start: UUID | None) -> tuple[list[CaseContent], int]:
    """The first cases, with `start` however late it came, and how many more there are."""
    contents: QuerySet[CaseContent] = actor.visible(CaseContent).filter(correlation_id=correlation_id)
    contents = contents.only("title", "parent_id").order_by("case_id")
    members = list(contents.filter(INHERITED)[:CASES])
    more = contents.filter(INHERITED).count() - CASES if len(members) == CASES else 0
    if more and start and start > members[-1].case_id:
        members[-1] = contents.filter(INHERITED, case_id=start).first() or members[-1]
    # A case that was given no correlation id uses its own id, and is left out of the index.
    with suppress(ValueError):
        members[:0] = contents.filter(~INHERITED, case_id=UUID(correlation_id))
    return members, more


def _stages(events: Sequence[Event], now: datetime) -> list[JsonObject]:
    stages = []
    for event, following in zip(events, [*events[1:], None], strict=True):
        if (status := AFTER[event.type]) not in CLOSED:
            # Who a case is in line for shows when it is claimed.
            by = following if status == Status.PENDING else event
            stages.append(
                {
                    "status": status,
                    "agent": by and by.agent_id and agent_slug(by.agent_id),
                    "started_at": event.at,
                    "ended_at": following and following.at,
                    "seconds": round(((following.at if following else now) - event.at).total_seconds(), 3),
                }
            )
    return stages


def journey(actor: Actor, correlation_id: str, start: UUID | None = None) -> JsonObject:
    """Each case comes after its parent, and before its parent's next child."""
    members, more = _members(actor, correlation_id, start)
    cases = actor.visible(Case).in_bulk([member.case_id for member in members])
    moves = Event.objects.filter(case_id__in=cases, type__in=AFTER).defer("detail").order_by("case_id", "seq")
    events, children, now = defaultdict(list), defaultdict(list), clock.now()
    for event in moves[:EVENTS]:
        events[event.case_id].append(event)
    for member in members:
        if member.case_id in events:
            children[member.parent_id if member.parent_id in cases else None].append(member)
    described, to_do = [], [(member, 0) for member in reversed(children[None])]
    while to_do:
        member, depth = to_do.pop()
        case = cases[member.case_id]
        described.append(
            {
                "id": case.id,
                "title": member.title,
                "queue": queue_slug(case.queue_id),
                "status": case.status,
                "parent": member.parent_id if depth else None,
                "depth": depth,
                "stages": _stages(events[case.id], now),
            }
        )
        to_do += [(child, depth + 1) for child in reversed(children[case.id])]
    return {"correlation_id": correlation_id, "cases": described, "more": more + len(members) - len(described)}
