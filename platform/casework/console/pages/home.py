from functools import cached_property

from django.db.models import Count

from agents.models import Agent, Assignment, Run, RunStatus
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.oversight.models import Alert
from core.jsontext import JsonObject
from queues import topics
from queues.counts import counts


class HomePage(Page):
    template = "console/home/page.html"

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {name: Block(f"console/home/{name}.html") for name in ("alerts", "queues", "agents")}

    @cached_property
    def alerts(self) -> list[Alert]:
        return list(self.actor.visible(Alert).filter(cleared_at=None).order_by("-id"))

    @cached_property
    def queue_rows(self) -> list[JsonObject]:
        by_status = counts([queue.id for queue in self.queues])
        triggers = dict(
            Assignment.objects.filter(queue__in=self.queues, trigger=True).values_list("queue_id", "agent_id")
        )
        return [
            {
                "queue": queue,
                "counts": by_status[queue.id].items(),
                "consumer": self.agents_by_id.get(triggers.get(queue.id)),
            }
            for queue in self.queues
        ]

    @cached_property
    def agent_rows(self) -> list[JsonObject]:
        agents = self.actor.visible(Agent).select_related("live_revision").order_by("name", "slug")
        runs = self.actor.visible(Run).filter(status=RunStatus.RUNNING)
        running = dict(runs.values_list("agent_id").annotate(Count("id")))
        rows: list[JsonObject] = [
            {"agent": agent, "spec": agent.live_revision and agent.live_revision.spec, "runs": running.get(agent.id, 0)}
            for agent in agents
        ]
        # Those where work starts come first.
        return sorted(rows, key=lambda row: "consumes" not in (row["spec"] or ()))
