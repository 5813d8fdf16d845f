"""What the database guarantees by itself, and how the engine's statements read it."""

import re
from uuid import uuid4

import pytest
from django.db import IntegrityError, connection, transaction

from agents.dispatch import dispatch_pass
from agents.engine import claiming, statements
from agents.models import Agent, Assignment, Run
from core.db import Statement
from queues import counts
from queues.models import Case, CountChange, Queue
from tests.support.database import assert_counts_match_rows
from tests.support.waiting import at_once, in_background

GROWING_TABLES = ("queues_case", "queues_casecontent", "agents_run", "queues_casekey")
RULES = "{queues: {tickets: {}}, agents: {auto: {kind: rules, consumes: [tickets], rules: [complete: {}]}}}"


@pytest.mark.parametrize(
    "change",
    [
        {"lane": None},
        {"lane": None, "status": "done"},
        {"lane": None, "status": "in_progress"},
        {"lane": None, "status": "postponed"},
        {"lane": None, "status": "completed"},
        {"lane": None, "status": "failed", "closed_at": "2030-01-01T00:00Z"},
        {"run_id": uuid4()},
        {"blocked": "turn"},
        {"lane": None, "blocked": "turn", "status": "completed", "closed_at": "2030-01-01T00:00Z"},
        {"workspace_id": uuid4()},
    ],
)
def test_a_case_cannot_be_stored_in_a_state_that_breaks_the_rules(acme, change):
    acme.apply()
    acme.add()

    with pytest.raises(IntegrityError):
        Case.objects.update(**change)


def test_a_case_cannot_have_two_open_runs(acme):
    acme.apply()
    acme.add()
    twin = Run.objects.get(id=acme.start())
    twin.id = uuid4()

    with pytest.raises(IntegrityError):
        twin.save()


def test_a_queue_cannot_have_two_triggers(acme):
    acme.apply()
    agent, queue = Agent.objects.get(slug="expert"), Queue.objects.get(slug="tickets")

    with pytest.raises(IntegrityError):
        Assignment.objects.create(workspace=acme.workspace, agent=agent, queue=queue, role="consumer", trigger=True)


def test_folding_counts_on_several_hosts_changes_no_count(acme):
    acme.apply()
    for _ in range(5):
        at_once(counts.fold, counts.fold, lambda: acme.add_many(3), acme.claim)
    counts.fold()

    assert not CountChange.objects.exists()
    assert sum(acme.counts().values()) == 15
    assert_counts_match_rows()


def scans(plan):
    if plan.get("Relation Name") in GROWING_TABLES and "Scan" in plan["Node Type"]:
        yield plan
    for child in plan.get("Plans", []):
        yield from scans(child)


@pytest.mark.parametrize("rows", [0, 3, 300])
@pytest.mark.parametrize("name", [name for name, each in vars(statements).items() if isinstance(each, Statement)])
def test_a_plan_cached_on_small_tables_still_looks_rows_up_by_index(acme, name, rows):
    acme.apply(RULES)
    acme.add_many(rows)
    while dispatch_pass():
        pass
    sql = getattr(statements, name).sql.decode()
    parameters = list(dict.fromkeys(re.findall(r"%\((\w+)\)s", sql)))
    types = {
        "now": "timestamptz",
        "position": "bigint",
        "lease": "interval",
        "user_id": "uuid",
        "limit": "int",
        "detail": "text",
    }
    types |= {"agent_id": "uuid", "revision_id": "uuid", "evaluated_here": "bool"}
    sql %= {each: f"(${n}::{types.get(each, 'text')})" for n, each in enumerate(parameters, start=1)}
    arguments = f"({', '.join(['NULL'] * len(parameters))})" if parameters else ""

    with connection.cursor() as cursor:
        cursor.execute(f"VACUUM ANALYZE {', '.join(GROWING_TABLES)}")
        with transaction.atomic():
            statements.begin()
            cursor.execute(f"PREPARE probe AS {sql}")
            cursor.execute(f"EXPLAIN (FORMAT JSON) EXECUTE probe{arguments}")
            plan = cursor.fetchone()[0][0]["Plan"]
            cursor.execute("DEALLOCATE probe")

    for scan in scans(plan):
        # The runner's statement is meant to read every open run.
        reads_open_runs = name == "take_for_runner" and scan.get("Index Name") == "run_slots"
        assert "Index Cond" in scan or reads_open_runs, scan
        assert scan.get("Index Name") != "case_list", scan


def test_nothing_is_lost_while_a_long_transaction_is_open_and_claims_recover_after_it(acme):
    acme.apply(RULES)

    def drain():
        acme.add_many(5_000)
        while dispatch_pass():
            pass

    def index_entries_read_by_a_look_for_work():
        with transaction.atomic(), connection.cursor() as cursor:
            read = "SELECT pg_stat_get_xact_tuples_returned('case_lane'::regclass)"
            before = cursor.execute(read).fetchone()[0]
            assert claiming.ready_agents() == {}
            return cursor.execute(read).fetchone()[0] - before

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_xact_id()")
        in_background(drain).result()
        assert in_background(index_entries_read_by_a_look_for_work).result() >= 5_000

    assert acme.counts() == {"completed": 5_000}
    assert_counts_match_rows()
    index_entries_read_by_a_look_for_work()
    assert index_entries_read_by_a_look_for_work() == 0
