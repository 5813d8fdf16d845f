from django.db import connection
from django.test.utils import CaptureQueriesContext

from casework.oversight.alerting import alert_pass
from queues import counts
from queues.tallies import counting
from tests.support.database import let_pass


def test_no_page_of_the_console_takes_more_queries_as_the_data_grows(desk, owner):
    root = desk.add(correlation_id="mail-1")
    run = desk.start()
    pages = ["", "dashboard/", "map/", "failures/", "runs/", "alerts/", f"lineage/?case={root}", f"cases/{root}/"]
    pages += [f"queues/tickets/{rest}" for rest in ("", "?search=case", "?min.n=0&label=eu", "dashboard/")]

    def grow(*names):
        for name in names:
            desk.apply(f"{{queues: {{{name}: , {name}s: }}, agents: {{{name}: {{kind: worker, consumes: [{name}]}}}}}}")
            desk.add(f"{name}s")
            desk.post(f"/runs/{run}/cases", {"title": "Child"})
            case = {"data": {"n": 1}, "labels": ["eu"], "correlation_id": "mail-1", "due_at": "1m"}
            failed = desk.end_one("fail", reason=name, case=case)
            desk.post("/queues/tickets/failures/assign", {"cause": "none", "reason": name, "to": desk.user.email})
            desk.post("/queues/tickets/views", {"name": name})
            desk.post("/queues/tickets/bulk", {"action": "retry", "cases": [failed]})
            desk.post(f"/cases/{root}/comments", {"text": name})
        let_pass("6m")
        for duty in (counts.fold, counting.fold, alert_pass):
            duty()

    def queries(path):
        # The first visit fills the caches of agents' set-ups and slugs.
        assert owner.get(f"/w/acme/{path}").status_code == 200
        with CaptureQueriesContext(connection) as captured:
            owner.get(f"/w/acme/{path}")
        return len(captured)

    grow("one")
    few = {path: queries(path) for path in pages}
    grow("two", "three", "four")

    assert {path: queries(path) for path in pages} == few
