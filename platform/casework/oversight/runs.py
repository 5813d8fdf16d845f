from typing import Annotated
from uuid import UUID

from django.db.models.expressions import RawSQL
from pydantic import Field

from agents.models import OPEN_RUN, Agent, Run, RunStatus
from agents.setups import setup_of
from core.jsontext import JsonObject
from core.validation import Id, Input, Slug
from queues.models import Case, Event, Queue
from queues.vocabulary import EventType
from workspaces.actor import Actor

LAST_ID = UUID(int=2**128 - 1)
# One index serves every filter, by taking the newest of each agent and status.
NEWEST_ENDED = """
SELECT run.id FROM unnest(%s::uuid[]) agents (id), unnest(%s::text[]) statuses (status), LATERAL (
    SELECT id FROM agents_run
    WHERE agent_id = agents.id AND status = statuses.status AND ended_at IS NOT NULL AND id < %s
      AND (%s OR (SELECT queue_id FROM queues_case WHERE id = case_id) <> ALL(%s::uuid[]))
    ORDER BY id DESC LIMIT %s
) run ORDER BY run.id DESC LIMIT %s
"""


class RunFilter(Input):
    agent: Slug | None = None
    status: Annotated[RunStatus, Field(strict=False)] | None = None
    case: Id | None = None


def find_runs(actor: Actor, wanted: RunFilter, *, limit: int, before: UUID | None = None) -> list[Run]:
    """Newest first."""
    agents = [actor.find(Agent, slug=wanted.agent)] if wanted.agent else actor.visible(Agent).only("id")
    agent_ids, before = [agent.id for agent in agents], before or LAST_ID
    statuses = [wanted.status] if wanted.status else list(RunStatus)
    runs = actor.visible(Run).filter(agent_id__in=agent_ids, status__in=statuses, id__lt=before).defer("receipt")
    if wanted.case:
        started = Event.objects.filter(case_id=actor.find(Case, id=wanted.case).id, type=EventType.RUN_STARTED)
        return list(
            runs.filter(id__in=list(filter(None, started.values_list("run_id", flat=True)))).order_by("-id")[:limit]
        )
    barred = list(actor.barred(Queue))
    ended = [status.value for status in statuses if status not in OPEN_RUN]
    newest = RawSQL(NEWEST_ENDED, [agent_ids, ended, before, not barred, barred, limit, limit])
    found = [*runs.filter(id__in=newest), *runs.filter(ended_at=None).order_by("-started_at", "-id")[:limit]]
    return sorted({run.id: run for run in found}.values(), key=lambda run: run.id, reverse=True)[:limit]


def summarise_run(run: Run) -> JsonObject:
    setup = setup_of(run.revision_id)
    fields = {field: getattr(run, field) for field in ("status", "attempt", "started_at", "ended_at")}
    return {"id": run.id, "case": run.case_id, "agent": setup.slug, "revision": setup.number} | fields
