import random
from decimal import Decimal
from itertools import combinations

import pytest

from agents.budgets import add_usage
from agents.engine.state import Hold
from agents.models import Run
from casework.console.map_layout import HEIGHT, WIDTH, lay_out
from queues.tallies import counting
from queues.tallies.models import Tally
from tests.support.browser import words
from tests.support.database import let_pass


def dashboard(tenant, path="/dashboard", period="1h"):
    counting.fold()
    return tenant.get(path, period=period)


def test_the_dashboard_adds_up_what_happened(desk, owner):
    desk.add_many(10)
    let_pass("5m")
    runs = [run["id"] for run in desk.claim(limit=10)]
    let_pass("20s")
    for run in runs[:5]:
        desk.settle(run)
    failed = desk.settle(runs[5], "fail", reason="No")["id"]
    desk.settle(runs[6], "postpone", until="1d")
    desk.settle(runs[7], "handover", to="expert")
    desk.post(f"/cases/{failed}/retry")
    desk.settle(desk.start())
    desk.settle(runs[8], "fail", reason="No")

    for period in ("1h", "24h", "7d", "30d"):
        found = dashboard(desk, period=period)
        assert (found["arrived"], found["ended"], found["backlog"]) == (
            10,
            {"completed": 6, "failed": 2, "canceled": 0},
            3,
        )
        assert sum(point["arrived"] for point in found["series"]) == 10
        assert (found["series"][0]["backlog"], found["series"][-1]["backlog"]) == (0, 3)
    rates = [found[f"{name}_rate"] for name in ("failure", "postpone", "handover", "unattended")]
    assert rates == [2 / 8, 1 / 10, 1 / 10, 5 / 8]
    assert found["wait"]["p50"] == pytest.approx(300, rel=0.1)
    assert 19 <= found["handling"]["p50"] <= found["handling"]["p95"] < 300
    assert max(point["backlog"] for point in dashboard(desk)["series"]) == 10
    assert dashboard(desk, "/queues/follow-ups/dashboard")["arrived"] == 0
    assert "Arrived10" in words(owner.get("/w/acme/dashboard/"))

    desk.share("queues/tickets", restricted=True)
    hidden = dashboard(desk.teammate("viewer"))
    assert (hidden["arrived"], hidden["backlog"], hidden["oldest"], len(hidden["forecast"])) == (0, 0, None, 1)


def test_the_forecast_says_what_concurrency_would_keep_up_and_when_a_batch_clears(desk):
    desk.apply("agents: {helpdesk: {kind: worker, consumes: [tickets], concurrency: 2, lease: 5m}}")

    def minute(arrivals):
        desk.add_many(arrivals)
        runs = desk.claim(limit=2)
        let_pass("1m")
        for run in runs:
            desk.settle(run["id"])

    for _ in range(10):
        minute(8)
    [behind] = dashboard(desk, "/queues/tickets/dashboard")["forecast"]
    assert (behind["pending"], behind["clears_in"]) == (60, None)
    assert 9 <= behind["concurrency_needed"] <= 11

    for _ in range(16):
        minute(0)
    [draining] = dashboard(desk, "/queues/tickets/dashboard")["forecast"]
    assert draining["clears_in"] == pytest.approx(28 / 2 * 60, rel=0.15)


def test_old_tallies_go_by_their_span(desk):
    desk.add()
    counting.fold()
    let_pass("1d")
    counting.forget_old_tallies()

    assert set(Tally.objects.values_list("span", flat=True)) == {"hour", "day"}


def test_the_map_follows_the_wiring_and_marks_the_bottleneck(desk, owner):
    desk.apply("""
        agents: {finder: {kind: worker, adds_to: [tickets]}}
        triggers: {daily: {kind: schedule, every: hour, run: {agent: finder}}}
    """)
    desk.end_one("handover", to="expert")
    counting.fold()
    assert desk.get("/map")["bottleneck"] is None
    let_pass("10m")
    desk.add()

    found = desk.get("/map")

    assert {(edge["from"], edge["to"], edge["last_hour"]) for edge in found["edges"]} == {
        ("trigger:daily", "agent:finder", None),
        ("agent:finder", "queue:tickets", 0),
        ("queue:tickets", "agent:helpdesk", 1),
        ("agent:helpdesk", "queue:follow-ups", 0),
        ("agent:helpdesk", "agent:expert", 1),
    }
    assert found["bottleneck"]["node"] == "agent:expert"
    assert "Bottleneck: Expert" in words(owner.get("/w/acme/map/"))
    desk.share("queues/tickets", restricted=True)
    hidden = desk.teammate("viewer").get("/map")
    assert (hidden["bottleneck"], "tickets" in str(hidden)) == (None, False)


@pytest.mark.parametrize("seed", range(20))
def test_no_two_nodes_overlap_whatever_the_wiring(seed):
    chance, ids = random.Random(seed), [f"agent:{number}" for number in range(12)]
    links = {tuple(chance.sample(ids, 2)) for _ in range(seed * 2)}

    placed = lay_out([{"id": id} for id in ids], [{"from": source, "to": target} for source, target in sorted(links)])

    for one, other in combinations(placed["nodes"], 2):
        assert abs(one["x"] - other["x"]) >= WIDTH or abs(one["y"] - other["y"]) >= HEIGHT
    assert all(0 <= node["x"] <= placed["width"] - WIDTH for node in placed["nodes"])


def test_cost_per_case_is_what_models_cost_over_the_cases_that_finished(desk, owner):
    desk.add_many(3)
    runs = [run["id"] for run in desk.claim(limit=3)]
    for run, cost in zip(runs, ("0.10", "0.15", "0.05"), strict=True):
        add_usage(Hold.of(Run.objects.get(id=run)), 100, Decimal(cost))
    desk.settle(runs[0])
    desk.settle(runs[1], "fail", reason="No")

    assert dashboard(desk)["cost_per_case"] == 0.15
    assert dashboard(desk, "/queues/follow-ups/dashboard")["cost_per_case"] is None
    assert "Cost per case$0.15" in words(owner.get("/w/acme/dashboard/"))


def test_the_map_counts_no_run_on_a_restricted_queues_case(desk):
    desk.add()
    desk.start()
    desk.share("queues/tickets", restricted=True)

    def running(tenant):
        return sum(node.get("running", 0) for node in tenant.get("/map")["nodes"])

    assert (running(desk), running(desk.teammate("viewer"))) == (1, 0)
