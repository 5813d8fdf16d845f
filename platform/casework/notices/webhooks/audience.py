"""What a webhook may be told."""

from dataclasses import dataclass
from uuid import UUID

from casework.notices.webhooks.models import Webhook
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.models import Shareable
from workspaces.roles import Level, Permission


@dataclass(frozen=True)
class Audience(Actor):
    """Whoever is behind a webhook, as a viewer who has a share in just the queues that it names."""

    named: frozenset[UUID] = frozenset()
    closed: frozenset[UUID] = frozenset()

    @classmethod
    def behind(cls, webhook: Webhook) -> "Audience":
        named = frozenset(webhook.queue_ids)
        restricted = Queue.objects.filter(workspace_id=webhook.workspace_id, restricted=True)
        closed = frozenset(restricted.values_list("id", flat=True)) - named
        return cls(webhook.workspace, webhook.slug, frozenset({Permission.VIEW}), named=named, closed=closed)

    def barred(self, kind: type[Shareable], level: Level = Level.VIEW) -> frozenset[UUID]:
        return self.closed if kind is Queue else frozenset()

    def hears_of(self, queue_id: UUID | None) -> bool:
        return queue_id in self.named if self.named else queue_id is not None and queue_id not in self.closed
