"""The workspace's real wiring as nodes and edges, with what is waiting where."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count

from agents.models import Agent, Run, RunStatus
from agents.setups import setup_of
from casework.oversight.forecasting import Recent
from casework.oversight.lines import lines_in
from casework.triggers.models import Trigger
from core import clock
from core.jsontext import JsonObject
from queues.counts import counts
from queues.models import Queue
from queues.tallies.counting import Measure
from workspaces.actor import Actor

TRAFFIC_WINDOW = timedelta(hours=1)
# A line that moves faster than this holds nobody up.
BOTTLENECK_WAIT = timedelta(seconds=30)


def _edges(agents: list[Agent], queues: list[Queue], recent: Recent) -> Iterator[JsonObject]:
    queue_ids = {queue.slug: queue.id for queue in queues}
    for agent in agents:
        assert agent.live_revision_id
        spec, here = setup_of(agent.live_revision_id).spec, f"agent:{agent.slug}"
        for slug in queue_ids.keys() & spec.consumes:
            cases = recent.amount(Measure.RUNS, queue=queue_ids[slug], by=agent.id)
            yield {"from": f"queue:{slug}", "to": here, "kind": "consumes", "last_hour": round(cases)}
        for slug in queue_ids.keys() & spec.adds_to:
            cases = recent.amount(Measure.ARRIVED, queue=queue_ids[slug], by=agent.id)
            yield {"from": here, "to": f"queue:{slug}", "kind": "adds_to", "last_hour": round(cases)}
        for slug in spec.hands_over_to:
            cases = recent.amount(Measure.HANDED_TO, by=agent.id, part=slug)
            yield {"from": here, "to": f"agent:{slug}", "kind": "hands_over_to", "last_hour": round(cases)}


def process_map(actor: Actor) -> JsonObject:
    """The bottleneck is the agent, or else the queue, whose next case has waited longest."""
    now, queues = clock.now(), list(actor.visible(Queue).order_by("slug"))
    agents = list(actor.visible(Agent).exclude(live_revision=None).order_by("slug"))
    queue_ids, agent_ids = [queue.id for queue in queues], [agent.id for agent in agents]
    runs = actor.visible(Run).filter(agent_id__in=agent_ids, status=RunStatus.RUNNING)
    by_status, running = counts(queue_ids), dict(runs.values_list("agent_id").annotate(Count("agent_id")))
    lines = lines_in([*queue_ids, *agent_ids], actor.barred(Queue))
    nodes: list[JsonObject] = [
        {"id": f"queue:{queue.slug}", "type": "queue", "slug": queue.slug, "name": queue.name}
        | {"paused": queue.paused_at is not None, "counts": by_status[queue.id]}
        for queue in queues
    ] + [
        {"id": f"agent:{agent.slug}", "type": "agent", "slug": agent.slug, "name": agent.name, "kind": agent.kind}
        | {"paused": agent.paused_at is not None, "running": running.get(agent.id, 0), "concurrency": agent.concurrency}
        | {"waiting": lines[agent.id].cases if agent.id in lines else 0}
        for agent in agents
    ]
    edges = list(_edges(agents, queues, Recent(queue_ids, now, TRAFFIC_WINDOW)))
    for trigger in actor.visible(Trigger).select_related("queue", "agent").order_by("slug"):
        here = f"trigger:{trigger.slug}"
        nodes.append({"id": here, "type": "trigger", "slug": trigger.slug, "name": trigger.name, "kind": trigger.kind})
        nodes[-1]["paused"] = not trigger.enabled
        target = f"agent:{trigger.agent.slug}" if trigger.agent else trigger.queue and f"queue:{trigger.queue.slug}"
        edges.append({"from": here, "to": target, "kind": "triggers", "last_hour": None})
    shown = {node["id"] for node in nodes}
    edges = sorted((edge for edge in edges if edge["to"] in shown), key=lambda edge: (edge["from"], edge["to"]))
    consumers = {edge["from"]: edge["to"] for edge in edges if edge["kind"] == "consumes"}
    lanes = dict(zip([*queue_ids, *agent_ids], (node["id"] for node in nodes), strict=False))
    bottleneck = None
    if lines and (wait := now - lines[lane := min(lines, key=lambda lane: lines[lane].since)].since) > BOTTLENECK_WAIT:
        bottleneck = {"node": consumers.get(lanes[lane], lanes[lane]), "seconds": round(wait.total_seconds())}
    return {"nodes": nodes, "edges": edges, "bottleneck": bottleneck}
