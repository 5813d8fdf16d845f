from collections.abc import Collection
from uuid import UUID

from django.db.models import Count

from agents.models import Agent
from queues.counts import counts
from queues.models import Queue
from queues.vocabulary import CLOSED
from workspaces.models import Membership


def usage(workspace_ids: Collection[UUID]) -> dict[UUID, dict[str, int]]:
    """By workspace, how much it has of each thing that a quota caps."""
    used = {each: {"members": 0, "queues": 0, "agents": 0, "open_cases": 0} for each in workspace_ids}
    for noun, model in (("members", Membership), ("queues", Queue), ("agents", Agent)):
        rows = model.objects.filter(workspace__in=workspace_ids)
        for workspace_id, number in rows.values_list("workspace_id").annotate(Count("id")):
            used[workspace_id][noun] = number
    homes = dict(Queue.objects.filter(workspace__in=workspace_ids).values_list("id", "workspace_id"))
    for queue_id, cases in counts(homes.keys()).items():
        used[homes[queue_id]]["open_cases"] += sum(cases[status] for status in cases if status not in CLOSED)
    return used
