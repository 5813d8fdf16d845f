"""What is wrong in one workspace right now. `alerting` turns that into incidents."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, Q, Sum

from agents.budgets import month_usage
from agents.connections.models import Connection
from agents.engine import throttling
from agents.models import Agent, Assignment
from agents.setups import live_setup
from agents.specs import Kind
from casework.oversight.alert_settings import Thresholds
from casework.oversight.filters import due_by
from casework.oversight.forecasting import RECENT, Recent, forecast
from casework.oversight.lines import lines_in, resumable_since, slots_taken
from casework.oversight.models import AlertKind
from casework.triggers.models import MailCursor
from core import durations
from queues.counts import counts
from queues.models import DUE, Case, Queue
from queues.tallies.counting import Measure
from queues.tallies.models import Tally
from queues.vocabulary import Status
from workspaces.models import Shareable, Workspace

# How long the next case must have waited before a line that does not move is news.
PATIENCE = timedelta(minutes=5)
SMALLEST_BACKLOG = 25
# A backlog that hovers is one incident: it is over once arrivals fall below this share of those leaving.
DRAINING_SHARE = 0.8
FEWEST_FAILURES = 5
FAILING_SHARE = 0.2
BROKEN_AFTER = 3
BUDGET_SHARE = 0.8


@dataclass(frozen=True)
class Trouble:
    kind: AlertKind
    subject: Shareable | Workspace
    title: str
    text: str
    path: str


class Survey:
    def __init__(self, workspace: Workspace, now: datetime, known: Collection[tuple[UUID, str]]) -> None:
        """`known` holds the subject and kind of each alert that is open."""
        self.workspace, self.now, self.known = workspace, now, known
        self.thresholds = Thresholds(workspace.id)
        self.queues = list(Queue.objects.filter(workspace=workspace))
        self.agents = list(Agent.objects.filter(workspace=workspace).exclude(live_revision=None))
        self.queue_ids = [queue.id for queue in self.queues]
        agent_ids, paused = [agent.id for agent in self.agents], [each.id for each in self.queues if each.paused_at]
        # An agent cannot take a paused queue's cases, so their wait is not its trouble.
        lines = lines_in(self.queue_ids) | lines_in(agent_ids, paused)
        self.waits: dict[UUID | None, timedelta] = {lane: now - line.since for lane, line in lines.items()}
        for agent_id, since in resumable_since(agent_ids).items():
            self.waits[agent_id] = max(now - since, self.waits.get(agent_id, timedelta()))
        triggers = Assignment.objects.filter(workspace=workspace, trigger=True).select_related("agent")
        self.consumers = {trigger.queue_id: trigger.agent for trigger in triggers}
        self.by_status = counts(self.queue_ids)

    def troubles(self) -> Iterator[Trouble]:
        looks = [self._lines, self._backlogs, self._deadlines, self._failures]
        looks += [self._workers, self._connections, self._budget]
        for trouble in (trouble for look in looks for trouble in look()):
            if self.thresholds.is_on(trouble.kind, trouble.subject.id):
                yield trouble

    def _is_off_duty(self, agent: Agent) -> bool:
        setup = live_setup(agent.id)
        return throttling.is_throttled(setup) and throttling.allowance(setup, self.now)[2]

    def _has_rested(self, agent: Agent | None, within: timedelta) -> bool:
        """Outside its working hours, or at its rate limit: waiting is what was asked for."""
        if agent is None:
            return False
        return bool(agent.not_before and self.now - agent.not_before < within) or self._is_off_duty(agent)

    def _stuck(self, lane: UUID) -> bool:
        return self.waits.get(lane, timedelta()) > PATIENCE

    def _lines(self) -> Iterator[Trouble]:
        places: list[Queue | Agent] = [*self.queues, *self.agents]
        for place in places:
            taker = place if isinstance(place, Agent) else self.consumers.get(place.id)
            path, wait = f"{place._meta.model_name}s/{place.slug}/", self.waits.get(place.id, timedelta())
            going_on = (place.id, AlertKind.OLDEST_CASE) in self.known
            max_wait = self.thresholds.max_wait(place.id)
            if taker is None and self._stuck(place.id) and self.thresholds.is_on(AlertKind.NO_CONSUMER, place.id):
                text = "Its cases wait, and no agent takes them. Give one the trigger."
                yield Trouble(AlertKind.NO_CONSUMER, place, f"No consumer: {place.name}", text, path)
            elif wait > max_wait and (going_on or not self._has_rested(taker, max_wait)):
                text = f"The next case has been in line for {durations.roughly(wait.total_seconds())}."
                yield Trouble(AlertKind.OLDEST_CASE, place, f"Waiting too long: {place.name}", text, path)

    def _is_held_up(self, queue: Queue, recent: Recent) -> bool:
        """In its own line, or in that of an agent that its cases are handed to."""
        if (queue.id, AlertKind.BACKLOG_GROWING) in self.known:
            return any(map(self._stuck, [queue.id, *(agent.id for agent in self.agents)]))
        if self._stuck(queue.id):
            return not self._is_off_duty(self.consumers[queue.id])
        behind = [agent for agent in self.agents if self._stuck(agent.id) and not self._is_off_duty(agent)]
        return any(recent.amount(Measure.HANDED_TO, queue=queue.id, part=agent.slug) for agent in behind)

    def _backlogs(self) -> Iterator[Trouble]:
        long = [queue for queue in self.queues if self.by_status[queue.id][Status.PENDING] >= SMALLEST_BACKLOG]
        recent = Recent([queue.id for queue in long], self.now)
        queues = [queue for queue in long if queue.id in self.consumers and self._is_held_up(queue, recent)]
        for queue, ahead in zip(queues, forecast(queues, self.by_status, self.now) if queues else [], strict=True):
            arriving, leaving = ahead["arriving_per_hour"], ahead["leaving_per_hour"]
            going_on = (queue.id, AlertKind.BACKLOG_GROWING) in self.known
            if arriving > leaving or (going_on and arriving >= leaving * DRAINING_SHARE):
                text = "{pending:,} are pending. {arriving_per_hour:,} arrive an hour, and {leaving_per_hour:,} leave."
                mend = " {consumer} would keep up with {concurrency_needed:,} at a time."
                text += mend if (ahead["concurrency_needed"] or 0) > ahead["concurrency"] else ""
                title, path = f"Backlog growing: {queue.name}", f"queues/{queue.slug}/dashboard/?period=1h"
                yield Trouble(AlertKind.BACKLOG_GROWING, queue, title, text.format(**ahead), path)

    def _deadlines(self) -> Iterator[Trouble]:
        due = Case.objects.filter(DUE, queue_id__in=self.queue_ids).values_list("queue_id")
        late = dict(due.filter(due_by("overdue")).annotate(n=Count("*")))
        near = dict(due.filter(due_by("at_risk")).annotate(n=Count("*")))
        for queue in self.queues:
            if queue.id in late or queue.id in near:
                text = f"Overdue: {late.get(queue.id, 0):,}. At risk: {near.get(queue.id, 0):,}."
                path = f"queues/{queue.slug}/?due={'overdue' if queue.id in late else 'at_risk'}"
                yield Trouble(AlertKind.DEADLINE_AT_RISK, queue, f"Deadline at risk: {queue.name}", text, path)

    def _usual_failing_share(self, queue: Queue) -> float:
        earlier = (self.now - timedelta(days=7), self.now - timedelta(hours=1) - RECENT)
        closed = Tally.objects.filter(queue_id=queue.id, span="hour", start__range=earlier, measure=Measure.CLOSED)
        by_status: dict[str, float] = dict(closed.values_list("part").annotate(Sum("amount")))
        failed = by_status.get(Status.FAILED, 0)
        return failed / (failed + by_status.get(Status.COMPLETED, 0) or 1)

    def _failures(self) -> Iterator[Trouble]:
        recent = Recent(self.queue_ids, self.now)
        for queue in self.queues:
            failed = recent.amount(Measure.CLOSED, queue=queue.id, part=Status.FAILED)
            finished = failed + recent.amount(Measure.CLOSED, queue=queue.id, part=Status.COMPLETED)
            if failed < FEWEST_FAILURES or failed < finished * FAILING_SHARE:
                continue
            # A spike that goes on becomes the usual, which is no reason for an all-clear.
            going_on = (queue.id, AlertKind.FAILURES_SPIKING) in self.known
            if going_on or failed / finished >= min(0.9, 2 * self._usual_failing_share(queue)):
                text = f"{failed:,.0f} of the {finished:,.0f} cases that finished in the last 15 minutes failed."
                title = f"Failures spiking: {queue.name}"
                yield Trouble(AlertKind.FAILURES_SPIKING, queue, title, text, f"failures/?queue={queue.slug}")

    def _workers(self) -> Iterator[Trouble]:
        open_queues = {queue.id for queue in self.queues if queue.paused_at is None}
        wanted = {agent.id for lane, agent in self.consumers.items() if lane in open_queues and self._stuck(lane)}
        workers = [agent for agent in self.agents if agent.kind == Kind.WORKER and agent.paused_at is None]
        for agent in workers:
            if (agent.id in wanted or self._stuck(agent.id)) and not self._has_rested(agent, PATIENCE):
                lately = Recent(self.queue_ids, self.now, PATIENCE).amount(Measure.RUNS, by=agent.id)
                if not lately and not slots_taken([agent.id]):
                    text = "Cases wait for it, and no worker claims them. Check that its program is running."
                    title = f"No live worker: {agent.name}"
                    yield Trouble(AlertKind.NO_LIVE_WORKER, agent, title, text, f"agents/{agent.slug}/")

    def _connections(self) -> Iterator[Trouble]:
        unread = MailCursor.objects.filter(workspace=self.workspace, failures__gte=BROKEN_AFTER, trigger__enabled=True)
        why = dict(unread.values_list("trigger__connection_id", "trouble"))
        broken = Connection.objects.filter(Q(failures_in_a_row__gte=BROKEN_AFTER) | Q(id__in=why))
        for each in broken.filter(workspace=self.workspace).only("slug", "workspace_id", "last_failure"):
            title, text = f"Connection broken: {each.slug}", why.get(each.id, each.last_failure)
            yield Trouble(AlertKind.CONNECTION_BROKEN, each, title, text, f"connections/{each.slug}/")

    def _budget(self) -> Iterator[Trouble]:
        caps = {"tokens": self.workspace.monthly_tokens, "cost": self.workspace.monthly_cost}
        if any(caps.values()):
            used = month_usage(self.workspace.id)
            if (share := max((used[name] or 0) / cap for name, cap in caps.items() if cap)) >= BUDGET_SHARE:
                text = f"Models have used {share:.0%} of this month's cap. At the cap, cases that need one fail."
                yield Trouble(
                    AlertKind.BUDGET_NEARLY_SPENT, self.workspace, "Budget nearly spent", text, "settings/usage/"
                )
