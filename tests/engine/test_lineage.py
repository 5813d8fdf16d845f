import pytest

from core import limits
from queues.models import CaseContent


@pytest.fixture
def parent(acme):
    acme.apply()
    return acme.add(correlation_id="mail-1")


def test_a_case_added_by_a_run_records_its_parent_and_inherits_the_correlation_id(acme, parent):
    acme.apply("agents: {caller: {kind: worker, consumes: [follow-ups], adds_to: [tickets]}}")
    run = acme.start()
    [child] = acme.post(f"/runs/{run}/cases", {"queue": "follow-ups", "cases": [{"title": "Child"}]})["cases"]
    acme.settle(acme.start("caller"), add=[{"queue": "tickets", "title": "Grandchild"}])

    grandchild = acme.get("/queues/tickets/cases", search="grandchild")["results"][0]
    assert (acme.case(child["id"])["parent"], grandchild["parent"]) == (parent, child["id"])
    assert grandchild["correlation_id"] == "mail-1"
    assert acme.timeline(child["id"])[0]["run"] == run
    assert acme.timeline(parent)[-1]["detail"]["cases"][0]["id"] == child["id"]
    assert acme.get(f"/runs/{run}")["case"] == parent


def test_a_case_with_no_correlation_id_begins_one(acme, parent):
    case = acme.add()

    assert acme.case(case)["correlation_id"] == case


def test_a_child_cannot_leave_its_parents_lineage(acme, parent):
    refusal = acme.post(f"/runs/{acme.start()}/cases", {"title": "Child", "correlation_id": "other"}, status=400)

    assert list(refusal["errors"]) == ["add[0].correlation_id"]


def test_a_refused_ending_adds_no_cases(acme, parent):
    acme.settle(acme.start(), "handover", to="nobody", add=[{"title": "Child"}], status=400)

    assert acme.counts("follow-ups") == {}


def test_agents_that_add_to_each_other_in_a_circle_are_stopped(acme, parent):
    CaseContent.objects.update(generation=limits.GENERATIONS)

    assert "circle" in acme.post(f"/runs/{acme.start()}/cases", {"title": "Child"}, status=400)["detail"]


def test_an_update_merges_by_top_level_key_and_keeps_the_data_as_received(acme):
    acme.apply()
    case = acme.add(data={"a": 1, "nested": {"x": 1, "y": 2}, "gone": 1, "flag": 1})
    run = acme.start()

    acme.post(f"/runs/{run}/update", {"data": {"nested": {"x": 3}, "a": None, "flag": True}, "unset": ["gone"]})
    updated = acme.post(f"/runs/{run}/update", {"data": {"new": "findable"}, "note": "Checked"})

    assert list(updated["data"].items()) == [("a", None), ("nested", {"x": 3}), ("flag", True), ("new", "findable")]
    first, second = (event["detail"] for event in acme.timeline(case)[-2:])
    assert (first["changes"]["gone"], first["changes"]["flag"]) == ({"before": 1}, {"before": 1, "after": True})
    assert second["note"] == "Checked"
    assert CaseContent.objects.get().received == {"a": 1, "nested": {"x": 1, "y": 2}, "gone": 1, "flag": 1}
    assert len(acme.get("/queues/tickets/cases", search="findable")["results"]) == 1


def test_updates_cannot_grow_data_past_its_limit(acme, parent):
    run, half = acme.start(), "x" * (limits.DATA_BYTES // 2)
    acme.post(f"/runs/{run}/update", {"data": {"a": half}})

    assert list(acme.post(f"/runs/{run}/update", {"data": {"b": half}}, status=400)["errors"]) == ["data"]
