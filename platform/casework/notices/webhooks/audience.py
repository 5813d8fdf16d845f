"""What a webhook may be told."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from agents.models import Agent, Assignment
from casework.notices.webhooks.models import Delivery, Webhook
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.models import Shareable
from workspaces.roles import Level, Permission


@dataclass(frozen=True)
class Audience(Actor):
    """Whoever is behind a webhook, as a viewer who has a share in just the queues that it names.

    A producer's inputs count as a queue with that agent's id, and go with the queues that it adds to.
    """

    heard: frozenset[UUID] = frozenset()
    closed: frozenset[UUID] = frozenset()
    producers: frozenset[UUID] = frozenset()

    @classmethod
    def behind(cls, webhook: Webhook) -> "Audience":
        named = set(webhook.queue_ids)
        queues = Queue.with_inputs.filter(workspace_id=webhook.workspace_id).values_list(
            "id", "restricted", "holds_inputs", named=True
        )
        producers = {queue.id for queue in queues if queue.holds_inputs}
        closed = {queue.id for queue in queues if queue.restricted} - named
        heard = named or {queue.id for queue in queues}
        fills = defaultdict(set)
        assigned = Assignment.objects.filter(agent_id__in=producers, role=Assignment.Role.PRODUCER)
        for agent_id, queue_id in assigned.values_list("agent_id", "queue_id"):
            fills[agent_id].add(queue_id)
        for id, restricted in Agent.objects.filter(id__in=producers).values_list("id", "restricted"):
            if fills[id] & closed or (restricted and not fills[id] & named):
                closed.add(id)
            elif fills[id] & heard:
                heard.add(id)
        sets = {"heard": heard - closed, "closed": closed, "producers": producers}
        reach = {name: frozenset(ids) for name, ids in sets.items()}
        return cls(webhook.workspace, webhook.slug, frozenset({Permission.VIEW}), None, None, **reach)

    def barred(self, kind: type[Shareable], level: Level = Level.VIEW) -> frozenset[UUID]:
        return self.closed if kind is Queue else frozenset()

    def hears_of(self, queue_id: UUID | None) -> bool:
        return queue_id in self.heard

    def may_get(self, delivery: Delivery) -> bool:
        return self.hears_of(delivery.queue_id) or (delivery.said is not None and delivery.queue_id is None)
