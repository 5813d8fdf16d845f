"""The inputs of producer runs, as people and the API look for them."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import F, QuerySet

from agents.describing import describe_cases
from agents.engine.suspending import producer_owners
from agents.news import News
from core.errors import NotFound
from core.jsontext import JsonObject
from queues.models import Case, Queue
from queues.vocabulary import Cause, Status
from workspaces.actor import Actor
from workspaces.roles import Permission

SHOWN = ("agent", "status", "reason", "cause", "run", "postponed_until", "created_at", "closed_at")


def _producers(actor: Actor) -> QuerySet[Queue, UUID]:
    return Queue.with_inputs.filter(workspace=actor.workspace, holds_inputs=True).values_list("id", flat=True)


def inputs(actor: Actor, *statuses: Status) -> QuerySet[Case]:
    return actor.visible(Case).filter(queue_id__in=_producers(actor), status__in=statuses or list(Status))


def find_input(actor: Actor, id: UUID) -> Case:
    if (found := actor.visible(Case).filter(id=id, queue_id=F("agent_id")).first()) is None:
        raise NotFound(f'There is no input "{id}" in this workspace.')
    return found


def failed_inputs(actor: Actor) -> QuerySet[Case]:
    """Those that wait for someone to run them again or dismiss them. One that a person rejected has been seen."""
    return inputs(actor, Status.FAILED).exclude(cause=Cause.REJECTED)


def failed_inputs_for(actor: Actor) -> QuerySet[Case]:
    """Those in this person's inbox."""
    failed = failed_inputs(actor)
    if actor.membership is None or not actor.may(Permission.OPERATE):
        return failed.none()
    me = {f"user:{actor.membership.user.email}", f"role:{actor.membership.role}"}
    mine = [each for each in failed.values_list("queue_id", flat=True).distinct() if me & set(producer_owners(each))]
    return failed.filter(queue_id__in=mine)


def describe_inputs(cases: Sequence[Case], viewer: Actor) -> list[JsonObject]:
    news = News([case.id for case in cases], viewer.barred(Queue), for_people=True)
    return [
        news.inputs[case["id"]] | {field: case[field] for field in SHOWN} | {"added": news.child_counts[case["id"]]}
        for case in describe_cases(cases, viewer)
    ]
