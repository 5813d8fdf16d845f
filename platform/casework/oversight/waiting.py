"""One sentence on why an open case is not being worked."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.contrib.humanize.templatetags.humanize import ordinal
from django.db.models import Q

from agents.engine import throttling
from agents.models import Agent, Request
from agents.requests.audience import spell_addressees
from agents.setups import live_setup
from agents.specs import Kind
from casework.oversight.lines import LONGEST_COUNTED, slots_taken
from core import clock
from queues.models import Case, Queue
from queues.vocabulary import Blocked, Status
from workspaces.actor import Actor


def _day(time: datetime, now: datetime, queue: Queue) -> str:
    zone = ZoneInfo(queue.workspace.time_zone)
    local = time.astimezone(zone)
    if local.date() == now.astimezone(zone).date():
        return f"{local:%H:%M %Z}"
    return f"{local:%A}" if abs(time - now) < timedelta(days=6) else f"{local.day} {local:%B %Y}"


def _place_in_line(actor: Actor, case: Case, agent: Agent) -> str:
    """An agent takes from its own lane and its queues' together. Only cases that the actor may see count."""
    if case.run_id:
        return "Next in line"
    barred = actor.barred(Queue)
    queues = agent.assignments.filter(trigger=True, queue__paused_at=None).values_list("queue_id", flat=True)
    # A barred queue's lane would be read to its end, only to count nothing.
    lanes = [agent.id, *(queue for queue in queues if queue not in barred)]
    seen = Case.objects.exclude(queue_id__in=barred)
    ahead = sum(
        seen.filter(earlier, lane=lane).order_by("priority", "id")[:LONGEST_COUNTED].count()
        for lane in lanes
        for earlier in (Q(priority__lt=case.priority), Q(priority=case.priority, id__lt=case.id))
    )
    if ahead >= LONGEST_COUNTED:
        return f"Behind {LONGEST_COUNTED:,} or more"
    return f"{ordinal(ahead + 1)} in line" if ahead else "Next in line"


def _what_holds(agent: Agent, now: datetime, queue: Queue) -> str:
    if agent.paused_at:
        return f"{agent.name} is paused"
    if throttling.is_throttled(setup := live_setup(agent.id)):
        _, opens_at, out_of_hours = throttling.allowance(setup, now)
        if opens_at:
            state = "outside its working hours" if out_of_hours else "at its rate limit"
            return f"{agent.name} is {state} until {_day(opens_at, now, queue)}"
    if (taken := slots_taken([agent.id]).get(agent.id, 0)) >= agent.concurrency:
        return f"{agent.name} is at its limit of {agent.concurrency:,}"
    if agent.kind == Kind.PEOPLE:
        return f"waiting for someone to take it in {agent.name}"
    if agent.kind == Kind.WORKER and not taken:
        return f"no worker of {agent.name} is claiming"
    return f"{agent.name} is working through it"


def _pending(actor: Actor, case: Case, queue: Queue, now: datetime) -> str:
    if case.blocked == Blocked.RELEASE:
        return "Held until the run that added it ends within its threshold, or is approved."
    if case.blocked == Blocked.TURN:
        return f"Waiting for an earlier case with the same {queue.turns_given_by}."
    if queue.paused_at and not case.run_id:
        return f"{queue.name} is paused."
    takers = Q(id=case.agent_id) if case.agent_id else Q(assignments__queue=queue, assignments__trigger=True)
    if (agent := Agent.objects.filter(takers).first()) is None:
        return "No consumer: no agent takes this queue's cases."
    return f"{_place_in_line(actor, case, agent)}; {_what_holds(agent, now, queue)}."


def why_waiting(actor: Actor, case: Case) -> str | None:
    """None for a case that is being worked, or is closed."""
    if case.closed_at or case.status == Status.IN_PROGRESS:
        return None
    queue, now = Queue.with_inputs.select_related("workspace").defer("schema").get(id=case.queue_id), clock.now()
    if case.status == Status.PENDING:
        return _pending(actor, case, queue, now)
    if case.postponed_until:
        sooner = [f"the signal {name}" for name in case.wake_on_signals or ()]
        sooner += ["the end of the cases that it added"] if case.wake_on_children else []
        return f"Postponed until {' or '.join([_day(case.postponed_until, now, queue), *sooner])}."
    asked = Request.objects.filter(case_id=case.id, status=Request.Status.OPEN).only("addressees", "created_at").first()
    if asked is None:
        return None
    return f"Waiting for {spell_addressees(asked.addressees)} since {_day(asked.created_at, now, queue)}."
