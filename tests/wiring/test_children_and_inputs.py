"""A restricted queue is not read through the parents of its cases, or the inputs that they were made from."""

import pytest

from agents.engine.state import Hold
from agents.models import Run
from agents.runner.briefing import brief
from tests.support.browser import client_of
from tests.support.producers import dispatch

SPY = "{kind: rules, %s rules: [{set: {seen: '{{ children.map(c, c.title) }}'}, complete: {}}]}"
FEEDER = "agents: {feeder: {kind: worker, adds_to: [payroll]}}"


@pytest.fixture
def ticket(firm, builder):
    """Handed to the builder's agent, with a child in payroll."""
    firm.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], adds_to: [payroll], hands_over_to: [sorter]}}")
    ticket = firm.add()
    firm.settle(firm.start(), "handover", to="sorter", add=[{"title": "Salary of the chief"}])
    return ticket


def test_rules_read_no_children_in_a_restricted_queue_that_they_are_not_assigned_to(firm, builder, ticket):
    builder.apply("agents: {sorter: %s}" % (SPY % ""))
    dispatch()

    case = builder.case(ticket)
    assert (case["status"], case["data"]) == ("failed", {})
    assert "restricted queue" in case["reason"]


def test_rules_that_are_assigned_to_the_queue_read_them(firm, ticket):
    firm.apply("agents: {sorter: %s}" % (SPY % "adds_to: [payroll],"))
    dispatch()

    assert firm.case(ticket)["data"] == {"seen": ["Salary of the chief"]}


def test_a_model_is_not_told_of_them_since_its_transcript_is_open(firm, builder, ticket, model):
    model.connect(firm)
    builder.apply("agents: {sorter: {kind: model, connection: main, procedure: List the children.}}")
    dispatch()

    told = brief(Hold.of(Run.objects.get(case_id=ticket, ended_at=None)), "tools")["message"]["case"]
    assert not {"children", "child_counts"} & told.keys()


def test_the_inputs_of_a_producer_are_as_restricted_as_the_queues_that_it_fills(firm):
    firm.apply(FEEDER)
    clerk = firm.teammate("operator")
    firm.post("/agents/feeder/run", {"message": "Salary of the chief"})
    [waiting] = firm.get("/inputs")["results"]

    assert clerk.claim("feeder") == clerk.get("/inputs")["results"] == []
    run = firm.start("feeder")
    for path in (f"/inputs/{waiting['id']}", f"/runs/{run}"):
        clerk.get(path, status=404)
    assert "Salary" not in clerk.http.get("/events").text + client_of(clerk).get("/w/acme/agents/feeder/").text

    firm.share("queues/payroll", clerk, "view")
    assert clerk.get(f"/inputs/{waiting['id']}")["title"] == "Salary of the chief"


def test_starting_a_producer_takes_the_right_to_add_to_its_queues(firm):
    firm.apply(FEEDER)
    clerk = firm.teammate("operator")

    assert "work access" in clerk.post("/agents/feeder/run", {"message": "Pay me"}, status=403)["detail"]
    firm.share("queues/payroll", clerk, "work")
    clerk.post("/agents/feeder/run", {"message": "Pay me"})


def test_a_case_does_not_name_the_input_of_a_restricted_producer(acme):
    acme.apply("{queues: {tickets: {}}, agents: {feeder: {kind: worker, adds_to: [tickets]}}}")
    acme.share("agents/feeder", restricted=True)
    source = acme.post("/agents/feeder/run", {})["id"]
    [case] = acme.post(f"/runs/{acme.start('feeder')}/cases", {"title": "Made"})["cases"]
    clerk = acme.teammate("operator")

    assert acme.timeline(case["id"])[0]["detail"] == {"input": source}
    assert source not in clerk.http.get(f"/cases/{case['id']}/timeline").text + clerk.http.get("/events").text


def test_cases_left_over_for_a_restricted_queue_are_not_named(firm):
    firm.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], adds_to: [payroll], max_cases_per_run: 1}}")
    ticket = firm.add()
    firm.settle(firm.start(), add=[{"title": "Salary 1"}, {"title": "Salary 2"}])

    assert "Salary 2" in firm.http.get(f"/cases/{ticket}/timeline").text
    assert "Salary" not in firm.teammate("operator").http.get(f"/cases/{ticket}/timeline").text
