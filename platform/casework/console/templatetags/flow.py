"""What pages say of waiting and flow control, for templates whose page need not know of it."""

from uuid import UUID

from django import template

from agents.engine import throttling
from agents.models import Agent
from agents.news import News
from agents.setups import setup_of
from casework.console.page import Page
from core import clock
from core.jsontext import JsonObject
from queues.models import Case, CaseContent, Queue
from queues.vocabulary import CLOSED, Blocked

register = template.Library()


@register.simple_tag
def throttle_of(agent: Agent | None) -> throttling.Allowance | None:
    """Set while its rate limit or working hours let nothing start."""
    if agent is None or agent.live_revision_id is None:
        return None
    setup = setup_of(agent.live_revision_id)
    allowance = throttling.allowance(setup, clock.now()) if throttling.is_throttled(setup) else None
    return allowance if allowance and allowance.opens_at else None


@register.simple_tag
def blocker_of(page: Page, case: Case) -> CaseContent | None:
    """The case that has its turn, or the one whose run withholds it."""
    contents = page.actor.visible(CaseContent).only("title")
    if case.blocked == Blocked.TURN:
        return contents.filter(case__turn=case.turn, case__turn__isnull=False, case__blocked=None).first()
    parent = CaseContent.objects.filter(case_id=case.id).values("parent_id")
    return contents.filter(case_id__in=parent).first() if case.blocked else None


@register.simple_tag
def children_of(page: Page, case_id: UUID) -> JsonObject:
    counts = News([case_id], page.actor.barred(Queue), for_people=True).child_counts[case_id]
    return {"all": sum(counts.values()), "open": sum(n for status, n in counts.items() if status not in CLOSED)}
