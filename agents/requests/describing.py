from collections.abc import Sequence

from django.db.models import F, Prefetch, prefetch_related_objects

from agents.describing import case_or_input
from agents.grants import Policy
from agents.models import Decision, Request
from agents.setups import agent_slug, queue_slug
from core.jsontext import JsonObject
from queues.models import Case


def _describe_decision(decision: Decision, request: Request) -> JsonObject:
    return {
        "by": decision.actor,
        "at": decision.created_at,
        "decision": decision.decision,
        "comment": decision.comment,
        "voided": decision.version != request.version,
        "shown": decision.shown,
    }


def describe_requests(requests: Sequence[Request]) -> list[JsonObject]:
    prefetch_related_objects(requests, Prefetch("decisions", Decision.objects.order_by("id")))
    cases = Case.objects.filter(id__in=[request.case_id for request in requests])
    inputs = set(cases.filter(queue_id=F("agent_id")).values_list("id", flat=True))
    return [
        {
            "id": request.id,
            "kind": request.kind,
            "status": request.status,
            "version": request.version,
            "title": request.title,
            "reasons": list(request.reasons.values()),
            **case_or_input(request.case_id, is_input=request.case_id in inputs),
            "queue": None if request.queue_id == request.agent_id else queue_slug(request.queue_id),
            "agent": agent_slug(request.agent_id),
            "run": request.run_id,
            "connection": request.connection or None,
            "tool": request.tool or None,
            "arguments": request.arguments,
            "pinned": request.pinned,
            "choices": request.choices,
            "to": request.addressees,
            "approvals_needed": Policy.model_validate(request.policy).approvals,
            "decisions": [_describe_decision(decision, request) for decision in request.decisions.all()],
            "answer": request.answer if request.closed_at else None,
            "answered_by": request.answered_by or None,
            "created_at": request.created_at,
            "deadline_at": request.deadline_at,
            "escalated_at": request.escalated_at,
            "closed_at": request.closed_at,
        }
        for request in requests
    ]
