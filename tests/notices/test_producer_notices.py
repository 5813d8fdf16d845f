from contextlib import closing

from agents.models import Agent
from casework.notices.making import make_notices
from tests.support.producers import invoices, start
from tests.support.receiver import Receiver, deliver
from tests.support.waiting import eventually


def titles(tenant):
    make_notices()
    return sorted(notice["title"] for notice in tenant.get("/notices")["results"])


def test_the_queue_s_owner_hears_of_leftovers_and_failed_runs_unless_the_agent_is_hidden(acme):
    owner = acme.teammate("operator")
    acme.apply(f"queues: {{tickets: {{owner: {owner.user.email}}}}}")
    acme.apply("agents: {finder: {kind: worker, adds_to: [tickets], max_cases_per_run: 1}}")
    start(acme)
    acme.settle(acme.start("finder"), "fail", reason="Odd", cause="manual_review", add=invoices(3))
    assert (titles(owner), titles(acme)) == (["Left over: 2 of Finder’s cases", "To review: Tick"], [])

    Agent.objects.update(restricted=True)
    start(acme, title="Secret")
    acme.settle(acme.start("finder"), "fail", reason="Down")

    assert (titles(owner), titles(acme)) == ([], ["Run failed: Secret"])


def test_a_failed_producer_run_is_told_to_those_who_still_see_its_queue(acme):
    builder = acme.teammate("builder")
    acme.apply(f"queues: {{invoices: {{owner: {builder.user.email}}}}}")
    acme.apply("agents: {finder: {kind: worker, adds_to: [invoices]}}")
    with closing(Receiver()) as channel:
        channel.subscribe(acme, kind="slack")
        start(acme)
        acme.settle(acme.start("finder"), "fail", reason="No export")
        deliver()

    [notice] = eventually(lambda: make_notices() or builder.get("/notices")["results"])
    assert [notice["title"]] == [message["text"] for message in channel.bodies] == ["Run failed: Tick"]

    acme.call("PATCH", "/queues/invoices/access", {"restricted": True})
    assert builder.get("/notices")["results"] == []
