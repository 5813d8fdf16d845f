"""Caps on what models use: per case, set on its queue, and per workspace and calendar month."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Annotated, Any
from uuid import UUID

from django.db import connection as database
from django.db.models import F, QuerySet, Sum
from pydantic import Field

from agents.connections.models import Connection
from agents.connections.prices import has_price
from agents.connections.saving import save_connection
from agents.engine.settling import Settlement
from agents.engine.state import Hold
from agents.models import Step, Usage
from agents.reach import downstream, live_specs
from agents.specs import Kind
from core import clock, db
from core.errors import Invalid
from core.jsontext import JsonObject, trimmed
from core.live import hints
from core.validation import Dollars, Input, Named, parse
from queues import topics
from queues.defining import QueueSettings, define_queue
from queues.models import Case, Queue
from queues.tallies.counting import Measure, Sheet
from queues.vocabulary import Cause
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Workspace
from workspaces.roles import Permission

ADD_USAGE = """
INSERT INTO agents_usage AS usage (workspace_id, month, agent_id, tokens, cost) VALUES (%s, %s, %s, %s, %s)
ON CONFLICT (workspace_id, month, agent_id)
DO UPDATE SET tokens = usage.tokens + excluded.tokens, cost = usage.cost + excluded.cost
"""


def this_month() -> date:
    return clock.now().date().replace(day=1)


def _total(rows: QuerySet[Any], tokens: Any) -> JsonObject:
    total = rows.aggregate(all_tokens=Sum(tokens, default=0), all_cost=Sum("cost"))
    return {"tokens": int(total["all_tokens"]), "cost": trimmed(total["all_cost"])}


def case_usage(case_id: UUID) -> JsonObject:
    return _total(Step.objects.filter(case_id=case_id), F("input_tokens") + F("output_tokens"))


def month_usage(workspace_id: UUID, agent_id: UUID | None = None) -> JsonObject:
    rows = Usage.objects.filter(workspace_id=workspace_id, month=this_month())
    return _total(rows.filter(agent_id=agent_id) if agent_id else rows, "tokens")


def add_usage(hold: Hold, tokens: int, cost: Decimal | None) -> None:
    with database.cursor() as cursor:
        cursor.execute(ADD_USAGE, [hold.setup.workspace_id, this_month(), hold.setup.agent_id, tokens, cost or 0])
    if cost:
        sheet, queue_id = Sheet(), Case.objects.values_list("queue_id", flat=True).get(id=hold.case_id)
        sheet.of(queue_id, hold.setup.agent_id)[Measure.DOLLARS, ""] += float(cost)
        sheet.save()


def _overrun(used: JsonObject, most_tokens: int | None, most_cost: Decimal | None) -> str | None:
    if most_tokens is not None and used["tokens"] >= most_tokens:
        return f"{used['tokens']:,} tokens of its {most_tokens:,}"
    if most_cost is not None and (used["cost"] or 0) >= most_cost:
        return f"${used['cost'] or 0} of its ${trimmed(most_cost)}"
    return None


def stop_if_spent(hold: Hold, connection: Connection) -> Settlement | None:
    """Asked before each model call, so a cap is passed by at most the calls already under way."""
    queue = Case.objects.select_related("queue__workspace").get(id=hold.case_id).queue
    workspace = queue.workspace
    shared, reason = True, None
    if (queue.max_cost is not None or workspace.monthly_cost is not None) and not has_price(connection):
        reason = f'There is a money cap, but the price of "{connection.slug}" is unknown. State its prices, then retry.'
    elif (workspace.monthly_tokens, workspace.monthly_cost) != (None, None) and (
        spent := _overrun(month_usage(workspace.id), workspace.monthly_tokens, workspace.monthly_cost)
    ):
        reason = f"The workspace has used {spent} this month. Raise its budget or wait, then retry."
    elif (queue.max_tokens, queue.max_cost) != (None, None) and (
        spent := _overrun(case_usage(hold.case_id), queue.max_tokens, queue.max_cost)
    ):
        shared, reason = False, f"This case has used {spent}. Raise its queue's cap, then retry."
    if reason is None:
        return None
    settlement = Settlement.failure(hold, Cause.BUDGET, reason)
    settlement.month_spent = shared
    return settlement


def unpriced_caps(workspace: Workspace) -> Iterator[tuple[str | None, str]]:
    """Money caps that could not be kept: the queue's slug, or None for the workspace's own, and a sentence."""
    capped = list(Queue.objects.filter(workspace=workspace, max_cost__isnull=False).values_list("slug", flat=True))
    if workspace.monthly_cost is None and not capped:
        return
    specs = live_specs(workspace.id)
    unpriced = {
        each.slug for each in Connection.objects.filter(workspace=workspace, kind=Kind.MODEL) if not has_price(each)
    }
    reach: dict[str | None, list[str]] = {None: list(specs)} if workspace.monthly_cost is not None else {}
    for queue in capped:
        reach[queue] = downstream([slug for slug, spec in specs.items() if queue in spec.consumes], specs)
    for cap, reached in reach.items():
        for slug in reached:
            if specs[slug].connection in unpriced:
                yield (
                    cap,
                    (
                        f'A money cap needs prices, but {slug} uses "{specs[slug].connection}", whose price is unknown.'
                        ' State "prices" on that connection, or cap tokens instead.'
                    ),
                )


def _refuse_unpriced(workspace: Workspace, field: str) -> None:
    for _, sentence in unpriced_caps(workspace):
        raise Invalid.field(field, sentence, code="price_unknown")


class MonthlyBudget(Input):
    tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    cost: Dollars | None = None


def describe_budget(workspace: Workspace) -> JsonObject:
    return {"tokens": workspace.monthly_tokens, "cost": trimmed(workspace.monthly_cost)}


@db.atomic
def set_monthly_budget(*, actor: Actor, budget: MonthlyBudget) -> Workspace:
    actor.require(Permission.ADMINISTER)
    workspace = Workspace.objects.select_for_update(no_key=True).get(id=actor.workspace.id)
    before = describe_budget(workspace)
    workspace.monthly_tokens, workspace.monthly_cost = budget.tokens, budget.cost
    workspace.save(update_fields=["monthly_tokens", "monthly_cost"])
    _refuse_unpriced(workspace, "cost")
    audit.record(actor, "budget.changed", workspace.id, workspace.slug, before=before, after=describe_budget(workspace))
    return workspace


@db.atomic
def save_connection_within_budgets(*, actor: Actor, slug: str, spec: Any) -> tuple[Connection, bool]:
    saved = save_connection(actor=actor, slug=slug, spec=spec)
    _refuse_unpriced(actor.workspace, "prices")
    return saved


@db.atomic
def save_queue_within_budgets(*, actor: Actor, slug: str, settings: QueueSettings) -> str:
    parse(Named, {"slug": slug})
    outcome = define_queue(actor=actor, slug=slug, settings=settings)
    _refuse_unpriced(actor.workspace, "max_cost")
    hints.send(hints.Audience.WEB, [topics.workspace(actor.workspace.id)])
    return outcome
