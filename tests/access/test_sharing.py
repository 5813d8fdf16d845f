import pytest

from casework.notices.making import make_notices
from tests.support.browser import client_of, words
from tests.support.forms import send
from workspaces.members import join_team
from workspaces.models import AuditEntry


def rights_on_payroll(firm, member):
    case = firm.add("payroll")
    tries = {
        "see": lambda: member.http.get(f"/cases/{case}"),
        "add": lambda: member.http.post("/queues/payroll/cases", json={"title": "t"}),
        "cancel": lambda: member.http.post(f"/cases/{case}/cancel"),
        "change": lambda: member.http.post("/process", json={"queues": {"payroll": {"name": case}}}),
        "share": lambda: member.http.patch("/queues/payroll/access", json={}),
    }
    return {name for name, attempt in tries.items() if attempt().is_success}


@pytest.mark.parametrize(
    ("role", "level", "rights"),
    [
        ("builder", None, set()),
        ("builder", "view", {"see"}),
        ("builder", "work", {"see", "add", "cancel"}),
        ("builder", "manage", {"see", "add", "cancel", "change", "share"}),
        ("operator", "manage", {"see", "add", "cancel"}),
        ("viewer", "manage", {"see"}),
        ("manager", None, {"see", "add", "cancel", "change", "share"}),
    ],
)
def test_a_member_may_do_the_lesser_of_role_and_share(firm, role, level, rights):
    member = firm.teammate(role)
    firm.share("queues/payroll", member, level)

    assert rights_on_payroll(firm, member) == rights


def test_a_share_with_a_team_reaches_its_members_and_can_be_taken_away(firm):
    clerk = firm.teammate("operator")
    join_team(actor=firm.actor, membership=clerk.membership, slug="hr")

    firm.share("queues/payroll", teams={"hr": "work"})
    assert rights_on_payroll(firm, clerk) == {"see", "add", "cancel"}

    assert firm.share("queues/payroll", teams={"hr": None})["teams"] == {}
    assert rights_on_payroll(firm, clerk) == set()
    entry = AuditEntry.objects.filter(action="queue.access_changed").latest("id")
    assert (entry.before["teams"], entry.after["teams"]) == ({"hr": "work"}, {})


def test_another_tenants_people_and_teams_cannot_be_shared_with(firm, outsider):
    join_team(actor=outsider.actor, membership=outsider.membership, slug="theirs")

    assert "not among" in firm.share("queues/payroll", outsider, "view", status=400)["detail"]
    assert "not among" in firm.share("queues/payroll", teams={"theirs": "view"}, status=400)["detail"]


def test_a_restricted_queues_cases_stay_out_of_lists_counts_lineage_and_the_feed(firm):
    clerk = firm.teammate("operator")
    ticket = firm.add()
    [secret] = firm.post(f"/runs/{firm.start()}/cases", {"title": "Salary of the chief"})["cases"]
    run = firm.start("paymaster")
    [follow_up] = firm.post(f"/runs/{run}/cases", {"title": "Order a chair"})["cases"]
    firm.post(f"/runs/{run}/requests", {"title": "Salary rise?"})
    make_notices()

    paths = ["/queues", "/events", "/requests", "/notices", "/queues/tickets/cases", f"/cases/{ticket}/timeline"]
    seen = [clerk.http.get(path).text for path in (*paths, f"/cases/{follow_up['id']}/timeline")]
    pages = [
        "",
        "inbox/",
        "inbox/?show=all",
        f"cases/{ticket}/",
        f"cases/{follow_up['id']}/",
        f"cases/{ticket}/events/3/",
    ]
    seen += [client_of(clerk).get(f"/w/acme/{page}").text for page in pages]

    assert "Order a chair" in "".join(seen)
    for hidden in ("Salary", secret["id"], run, "queues/payroll"):
        assert hidden not in "".join(seen)
    assert firm.case(follow_up["id"])["parent"] == secret["id"]


def test_a_shared_step_gives_each_worker_only_cases_they_may_work(firm):
    secret, ticket = firm.add("payroll"), firm.add()
    for agent in ("paymaster", "helpdesk"):
        firm.settle(firm.start(agent), "handover", to="expert")
    clerk = firm.teammate("operator")
    firm.share("queues/payroll", clerk, "view")

    assert [run["case"]["id"] for run in clerk.claim("expert", limit=5)] == [ticket]
    [run] = firm.claim("expert", limit=5)
    assert run["case"]["id"] == secret
    assert clerk.settle(run["id"], status=403)
    assert clerk.post(f"/runs/{run['id']}/update", {"note": "Mine"}, status=403)

    firm.answer(firm.post(f"/runs/{run['id']}/requests", {"title": "Go on?"}), answer="Yes")
    assert clerk.claim("expert") == []


def test_only_those_who_may_work_the_queue_are_asked(firm):
    inside, outside = firm.teammate("operator", "inside"), firm.teammate("operator", "outside")
    firm.share("queues/payroll", inside, "work")
    firm.share("queues/payroll", outside, "view")
    firm.apply("agents: {paymaster: {kind: worker, consumes: [payroll], asks: {roles: [operator]}}}")
    firm.add("payroll")
    request = firm.post(f"/runs/{firm.start('paymaster')}/requests", {"title": "Pay?"})
    make_notices()

    for member, told in ((inside, 1), (outside, 0)):
        assert len(member.get("/notices")["results"]) == len(member.get("/requests", mine=True)["results"]) == told
    outside.answer(request, answer="Yes", status=403)
    inside.answer(request, answer="Yes")


def test_a_restricted_agent_hides_its_set_up_and_runs_but_not_what_it_did_to_a_case(firm):
    clerk, case = firm.teammate("operator"), firm.add()
    run = firm.start()
    firm.share("agents/helpdesk", restricted=True)

    for path in ("/agents/helpdesk", "/agents/helpdesk/revisions", f"/runs/{run}"):
        clerk.get(path, status=404)
    assert "helpdesk" not in [agent["slug"] for agent in clerk.get("/agents")["results"]]
    assert clerk.history(case) == ["case.created", "run.started"]
    assert client_of(clerk).get(f"/w/acme/cases/{case}/").status_code == 200


def test_the_access_page_restricts_shares_and_unshares(acme):
    acme.apply()
    clerk, browser, page = acme.teammate("operator"), client_of(acme), "/w/acme/queues/tickets/access/"
    holder = {"action": "share", "holder": f"people:{clerk.user.email}"}

    assert "Restricted" in words(send(browser, page, "restrict", {"restricted": "on"}))
    clerk.get("/queues/tickets", status=404)
    browser.post(page, holder | {"level": "view"})
    assert clerk.get("/queues/tickets")["restricted"]
    browser.post(page, holder | {"level": ""})
    clerk.get("/queues/tickets", status=404)
    assert browser.post(page, holder | {"level": "everything"}).status_code == 400
    send(browser, page, "restrict")
    assert not clerk.get("/queues/tickets")["restricted"]
