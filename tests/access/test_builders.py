"""A builder changes their own, and reaches nothing restricted by wiring an agent to it."""

import pytest

from agents.models import Run, Step

OWN = "{queues: {mine: {}}, agents: {sorter: {kind: worker, consumes: [mine]}}}"


@pytest.fixture
def builder(firm):
    builder = firm.teammate("builder")
    builder.apply(OWN)
    return builder


def refusal(builder, agents, status=400):
    return builder.post("/process", {"agents": agents}, status=status)["detail"]


def test_a_builder_changes_their_own_and_not_those_of_others(firm, builder):
    assert builder.apply("{queues: {mine: {name: Mine!}, tickets: {}}, agents: {sorter: {kind: people}}}")["changed"]

    builder.apply("queues: {tickets: {name: Taken}}", status=403)
    assert "do not manage" in refusal(builder, {"expert": {"kind": "people"}})
    builder.call("PUT", "/agents/expert/draft", {"kind": "people"}, status=403)
    builder.post("/agents/expert/roll-back", {"number": 1}, status=403)
    assert firm.teammate("manager").apply("agents: {sorter: {kind: worker}}")["changed"]


def test_taking_a_queues_trigger_takes_managing_that_queue(firm, builder):
    taking = {"agents": {"sorter": {"kind": "worker", "consumes": ["tickets"]}}}

    assert "manage access" in builder.post("/process?replace_trigger=true", taking, status=400)["detail"]
    firm.share("queues/tickets", builder, "manage")
    assert builder.post("/process?replace_trigger=true", taking)["changed"]


@pytest.mark.parametrize("field", ["consumes", "adds_to"])
def test_a_restricted_queue_cannot_be_wired_to(firm, builder, field):
    wiring = {"sorter": {"kind": "worker", field: ["payroll"]}}

    assert 'There is no queue "payroll"' in refusal(builder, wiring)
    firm.share("queues/payroll", builder, "view")
    assert "access to the queue" in refusal(builder, wiring)


def test_a_draft_that_is_wired_to_a_restricted_queue_cannot_be_published(builder):
    builder.call("PUT", "/agents/sorter/draft", {"kind": "worker", "adds_to": ["payroll"]})

    assert "payroll" in builder.post("/agents/sorter/publish", status=400)["detail"]


def test_a_restricted_connection_cannot_be_used_or_reached_by_handover(firm, builder, model):
    model.connect(firm)
    uses = {"kind": "model", "connection": "main", "procedure": "Do it."}
    firm.post("/process", {"agents": {"thinker": uses, "relay": {"kind": "worker", "hands_over_to": ["thinker"]}}})
    by_handover = {"sorter": {"kind": "worker", "hands_over_to": ["relay"]}}
    firm.share("connections/main", restricted=True)

    assert "no model connection" in refusal(builder, {"other": uses})
    assert "leads to something restricted" in refusal(builder, by_handover)
    assert "no model connection" in refusal(firm.teammate("manager"), {"other": uses})

    firm.share("connections/main", builder, "work")
    assert builder.post("/process", {"agents": by_handover | {"other": uses}})["changed"]


def test_an_agent_that_is_handed_restricted_cases_is_no_longer_its_builders_to_change(firm, builder):
    firm.apply("agents: {expert: {kind: worker, hands_over_to: [sorter]}}")

    assert "restricted queue" in refusal(builder, {"sorter": {"kind": "worker", "adds_to": ["mine"]}})
    assert firm.get("/queues/payroll/access")["agents"] == ["expert", "helpdesk", "paymaster", "sorter"]


def test_a_hidden_slug_is_neither_overwritten_nor_shown(firm, builder):
    firm.share("agents/expert", restricted=True)

    assert "is taken" in refusal(builder, {"expert": {"kind": "worker", "concurrency": 10}})
    assert builder.call("PUT", "/agents/expert/draft", {"kind": "worker"}, status=409)["code"] == "slug_taken"
    assert builder.apply("queues: {payroll: {}}", status=409)["code"] == "slug_taken"


def test_a_document_is_changed_only_by_those_who_manage_all_its_readers(firm, builder):
    builder.call("PUT", "/documents/policy", {"text": "Be fair."})
    firm.apply("agents: {clerks: {kind: people, documents: [policy]}}")

    builder.call("PUT", "/documents/policy", {"text": "Pay me."}, status=403)


def test_a_connection_is_made_by_an_admin_and_changed_by_those_it_is_shared_with(firm, builder):
    erp = {"kind": "http", "url": "https://erp.example"}
    builder.call("PUT", "/connections/erp", erp, status=403)
    firm.call("PUT", "/connections/erp", erp)
    builder.call("PUT", "/connections/erp", erp, status=403)

    firm.share("connections/erp", builder, "manage")

    assert builder.call("PUT", "/connections/erp", erp | {"timeout": "5s"})["timeout"] == "5s"


def test_the_transcript_of_an_agent_that_can_look_into_a_restricted_queue_is_withheld(firm, builder):
    case, run = firm.add(), Run.objects.get(id=firm.start())
    content = {"text": "Salaries"}
    Step.objects.create(
        workspace=firm.workspace, run=run, case_id=case, attempt=1, number=1, kind="tool", content=content
    )

    assert len(firm.get(f"/runs/{run.id}")["transcript"]) == 1
    assert builder.get(f"/runs/{run.id}")["transcript"] == []
