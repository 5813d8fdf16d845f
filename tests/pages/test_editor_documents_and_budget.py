from decimal import Decimal

from agents.models import Agent, Usage
from core import clock
from tests.support.browser import words
from tests.support.forms import send

TERMS = "/w/acme/documents/terms/"
BUDGET = "/w/acme/settings/usage/"


def test_a_document_is_added_and_names_the_agents_that_use_it(acme, owner, viewer):
    assert "No agent uses it" in words(send(owner, "/w/acme/new-document/", "save", {"title": "Terms", "text": "A"}))
    acme.apply("agents: {clerks: {kind: people, documents: [terms]}}")
    assert "Terms Used by Clerks" in words(viewer.get("/w/acme/documents/"))
    assert viewer.post(TERMS, {"action": "save"}).status_code == 403


def test_a_document_is_not_overwritten_unawares(acme, owner):
    acme.call("PUT", "/documents/terms", {"text": "First"})
    opened = owner.get(TERMS)
    send(owner, TERMS, "save", {"text": "Second"})
    assert send(owner, TERMS, "save", {"text": "Third"}, opened=opened).status_code == 409
    again = send(owner, "/w/acme/new-document/", "save", {"title": "Terms", "text": "Fourth"})
    assert "There is already a document" in words(again)
    assert acme.get("/documents/terms")["text"] == "Second"


def test_the_months_usage_shows_by_agent_against_its_caps(desk, owner, viewer):
    row = {"workspace_id": desk.workspace.id, "agent": Agent.objects.get(slug="helpdesk")}
    month = clock.now().date().replace(day=1)
    Usage.objects.create(**row, month=month, tokens=1200, cost=Decimal("0.0042"))
    Usage.objects.create(**row, month=month.replace(year=2020), tokens=999, cost=9)
    send(owner, BUDGET, "caps", {"tokens": "1000", "cost": "25.5"})
    page = words(viewer.get(BUDGET))
    for text in ("of 1,000 The cap is reached.", "of $25.50", "Helpdesk1,200$0.0042"):
        assert text in page
    assert "$0.0042" in words(viewer.get("/w/acme/agents/helpdesk/"))
    assert viewer.post(BUDGET, {"action": "caps"}).status_code == 403
    assert "Write an amount" in words(send(owner, BUDGET, "caps", {"cost": "lots"}))
    assert "The cap is reached" not in words(send(owner, BUDGET, "caps", {"tokens": ""}))


def test_a_queue_shows_its_caps_per_case(acme, owner):
    acme.apply("queues: {orders: {max_tokens: 50000, max_cost: 0.1}}")
    assert "Each case may use 50,000 tokens and $0.10" in words(owner.get("/w/acme/queues/orders/"))
