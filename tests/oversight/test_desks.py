import psycopg

from core import db
from tests.support.database import let_pass
from tests.support.waiting import eventually, someone_waits_for_a_lock


def test_a_bulk_action_that_is_held_up_delays_no_other_workspaces_alerts(desk, outsider, processes):
    case = desk.add()
    outsider.apply()
    with psycopg.connect(**db.connection_params()) as holder:
        holder.execute("SELECT FROM queues_case WHERE id = %s FOR UPDATE", [case])
        action = desk.post("/queues/tickets/bulk", {"action": "cancel", "filter": {}})
        processes.start("dispatcher")
        eventually(someone_waits_for_a_lock, 120)
        outsider.add("follow-ups")
        let_pass("6m")

        eventually(lambda: outsider.get("/alerts")["results"])

        assert desk.get(f"/bulk/{action['id']}")["status"] == "running"
