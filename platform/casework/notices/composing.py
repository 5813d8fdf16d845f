"""Who hears of an event, and in which words. To tell people of another type, add it to `COMPOSERS`."""

from collections.abc import Callable
from typing import NamedTuple
from uuid import UUID

from agents.engine.suspending import home_queue, producer_owners, queue_owner
from agents.models import Agent, Request
from agents.requests.audience import members_addressed, members_named
from core.text import clip
from queues.models import Case, CaseContent, Event, Queue
from queues.vocabulary import Cause, EventType
from workspaces.actor import Actor
from workspaces.models import Membership
from workspaces.roles import Permission, Role

LINE_CHARS = 200
ADMIN_ROLES = (Role.OWNER, Role.ADMIN)
ADMINS = [f"role:{role}" for role in ADMIN_ROLES]


class News(NamedTuple):
    members: list[Membership]
    title: str
    text: str
    path: str
    queue_id: UUID | None = None
    request_id: UUID | None = None


def one_line(text: str) -> str:
    """So that a user's text can add no header to a mail, and no line that passes for ours."""
    visible = "".join(each if each.isprintable() else " " for each in text[: 5 * LINE_CHARS])
    return clip(" ".join(visible.split()), LINE_CHARS)


def _of_request(event: Event) -> News:
    requests = Request.objects.select_related("workspace", "queue").defer("arguments", "schema")
    request = requests.get(id=event.detail["request"])
    addressed = members_addressed(request.queue, event.detail["to"]) or members_addressed(request.queue, ADMINS)
    leads: dict[str, str] = {EventType.REQUEST_REMINDED: "Reminder", EventType.REQUEST_ESCALATED: "Overdue"}
    lead = leads.get(event.type, "Approval needed" if request.kind == Request.Kind.APPROVAL else "Question")
    return News(
        [member for member in addressed if member.user_id not in request.excluded_user_ids],
        f"{lead}: {request.title}",
        "Case: " + CaseContent.objects.values_list("title", flat=True).get(case_id=event.case_id),
        f"/w/{request.workspace.slug}/requests/{request.id}/",
        request.queue_id,
        request.id,
    )


def _of_pause(event: Event) -> News:
    assert event.agent_id
    agent = Agent.objects.select_related("workspace").get(id=event.agent_id)
    queue = Case.objects.select_related("queue").get(id=event.case_id).queue
    return News(
        members_addressed(queue, [*queue_owner(queue.id), *ADMINS]),
        f"Paused: {agent.name}",
        f"Reason: {event.detail['reason']}",
        f"/w/{agent.workspace.slug}/agents/{agent.slug}/",
        queue.id,
    )


def _of_producer(event: Event) -> News:
    assert event.agent_id
    agent = Agent.objects.select_related("workspace").get(id=event.agent_id)
    queue = Queue.with_inputs.get(id=home_queue(agent.id))
    if event.type == EventType.RUN_LEFT_OVER:
        title = f"Left over: {event.detail['left_over']:,} of {agent.name}’s cases"
        text = f"One run may add at most {event.detail['cap']:,}."
    else:
        lead = "To review" if event.detail["cause"] == Cause.MANUAL_REVIEW else "Run failed"
        title = f"{lead}: " + CaseContent.objects.values_list("title", flat=True).get(case_id=event.case_id)
        text = f"{agent.name}: {event.detail['reason']}"
    owners = members_addressed(queue, producer_owners(agent.id)) or members_addressed(queue, ADMINS)
    # Whoever rejected its cases needs no telling.
    told = [] if event.detail.get("cause") == Cause.REJECTED else owners
    return News(told, title, text, f"/w/{agent.workspace.slug}/cases/{event.case_id}/", queue.id)


def _of_comment(event: Event) -> News:
    case = Case.objects.select_related("queue__workspace").get(id=event.case_id)
    mentioned = members_named(event.workspace_id, event.detail.get("to", ()))
    return News(
        [
            member
            for member in mentioned
            if member.user_id != event.user_id and Actor.of(member).may(Permission.VIEW, case)
        ],
        f"{event.actor} mentioned you: {CaseContent.objects.values_list('title', flat=True).get(case=case)}",
        f"Comment: {event.detail['note']}",
        f"/w/{case.queue.workspace.slug}/cases/{case.id}/",
        case.queue_id,
    )


COMPOSERS: dict[str, Callable[[Event], News]] = {
    EventType.COMMENTED: _of_comment,
    EventType.REQUEST_OPENED: _of_request,
    EventType.REQUEST_REMINDED: _of_request,
    EventType.REQUEST_ESCALATED: _of_request,
    EventType.AGENT_PAUSED: _of_pause,
    EventType.INPUT_FAILED: _of_producer,
    EventType.RUN_LEFT_OVER: _of_producer,
}
