"""What a workspace has used this calendar month, in UTC, counting only what the actor may see."""

from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

from django.db.models import Count

from agents.budgets import describe_budget, this_month
from agents.models import Agent, Run, Usage
from core import clock
from core.ids import derived_id
from core.jsontext import JsonObject, trimmed
from queues.counts import open_cases
from queues.models import Case, Queue
from queues.vocabulary import Status
from workspaces.actor import Actor
from workspaces.models import Membership
from workspaces.roles import Permission


def _id_before(start: datetime) -> UUID:
    """Ids sort by age, so this keeps a count off older rows. They carry a host's clock, which may be off."""
    return derived_id(datetime.now(UTC) - (clock.now() - start) - timedelta(days=1), "")


def model_usage(actor: Actor) -> JsonObject:
    rows = list(actor.visible(Usage).filter(month=this_month()).select_related("agent").order_by("-cost", "-tokens"))
    return {
        "tokens": sum(row.tokens for row in rows),
        "cost": trimmed(sum((row.cost for row in rows), Decimal())) if rows else None,
        "models": [{"agent": row.agent.slug, "tokens": row.tokens, "cost": trimmed(row.cost)} for row in rows],
    }


def work_done(actor: Actor) -> JsonObject:
    start = datetime.combine(this_month(), time(), UTC)
    recent = _id_before(start)
    queues = dict(actor.visible(Queue).values_list("id", "slug"))
    agents = dict(actor.visible(Agent).values_list("id", "slug"))
    # Naming every status lets the index of lists go straight to the recent ids.
    cases = Case.objects.filter(queue__in=queues, status__in=list(Status), id__gt=recent, created_at__gte=start)
    runs = actor.visible(Run).filter(id__gt=recent, started_at__gte=start, agent__in=agents)
    by_queue = cases.values_list("queue_id").annotate(number=Count("*")).order_by("-number")
    by_agent = runs.values_list("agent_id").annotate(number=Count("*")).order_by("-number")
    return {
        "cases": sum(number for _, number in by_queue),
        "runs": sum(number for _, number in by_agent),
        "queues": [{"queue": queues[id], "cases": number} for id, number in by_queue],
        "agents": [{"agent": agents[id], "runs": number} for id, number in by_agent],
    }


def quotas(actor: Actor) -> JsonObject | None:
    """For admins alone, since they count restricted things too."""
    if not actor.may(Permission.ADMINISTER):
        return None
    used = {
        "members": actor.visible(Membership).count(),
        "queues": actor.visible(Queue).count(),
        "agents": actor.visible(Agent).count(),
        "open_cases": open_cases(actor.workspace.id),
    }
    return {noun: {"used": number, "most": getattr(actor.workspace, f"max_{noun}")} for noun, number in used.items()}


def describe_usage(actor: Actor) -> JsonObject:
    limits = {"budget": describe_budget(actor.workspace), "quotas": quotas(actor)}
    return {"month": f"{this_month():%Y-%m}"} | work_done(actor) | model_usage(actor) | limits
