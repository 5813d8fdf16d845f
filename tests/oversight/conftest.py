import pytest

from casework.oversight.bulk_work import bulk_pass
from tests.support.browser import client_of


@pytest.fixture
def desk(acme):
    """`acme`, with the helpdesk process."""
    acme.apply()
    acme.set_postpone_minimum("0s")
    return acme


@pytest.fixture
def owner(acme):
    return client_of(acme)


@pytest.fixture
def bulk(desk):
    """Runs a bulk action to its end."""

    def run(action, by=desk, **order):
        started = by.post(
            "/queues/tickets/bulk", {"action": action} | (order if "cases" in order else {"filter": {}} | order)
        )
        while (found := by.get(f"/bulk/{started['id']}"))["status"] == "running":
            bulk_pass()
        return found

    return run
