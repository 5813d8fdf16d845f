import pytest
from django.contrib.auth.models import Group

from tests.administering.helpers import SETTINGS, group_of, logged
from tests.support.asking import ask, open_desk
from tests.support.browser import client_of, words
from tests.support.forms import send


@pytest.fixture
def clerk(acme):
    clerk = acme.teammate("operator")
    acme.post("/teams", {"slug": "finance", "members": [clerk.user.email]})
    return clerk


def test_a_teams_shares_follow_its_members(acme, clerk):
    acme.apply()
    other = acme.teammate("operator", "other")
    acme.call("PATCH", "/queues/tickets/access", {"restricted": True, "teams": {"finance": "view"}})
    assert clerk.get("/queues/tickets")

    change = {"name": "Money", "add": [other.user.email], "remove": [clerk.user.email]}
    team = acme.call("PATCH", "/teams/finance", change)

    assert team == {"slug": "finance", "name": "Money", "members": group_of("finance")}
    assert (clerk.get("/queues/tickets", status=404)["code"], other.get("/queues/tickets")["slug"]) == (
        "not_found",
        "tickets",
    )
    assert logged(acme, "team.changed")[0]["changed"] == ["name", "members"]


def test_deleting_a_team_ends_its_shares_and_a_namesake_gets_none(acme, clerk):
    acme.apply()
    acme.call("PATCH", "/queues/tickets/access", {"restricted": True, "teams": {"finance": "view"}})

    acme.call("DELETE", "/teams/finance")
    acme.post("/teams", {"slug": "finance", "members": [clerk.user.email]})

    assert clerk.get("/queues/tickets", status=404)
    assert Group.objects.count() == 1


@pytest.mark.parametrize(
    "agent",
    [
        "{kind: people, team: finance, procedure: Check it.}",
        "{kind: worker, asks: {teams: [finance]}}",
        "{kind: worker, asks: {roles: [admin], escalate_to: {teams: [finance]}}}",
    ],
)
def test_a_team_that_a_live_agent_names_stays(acme, clerk, agent):
    acme.apply(f"agents: {{desk: {agent}}}")

    assert "These agents name this team: desk." in acme.call("DELETE", "/teams/finance", status=409)["detail"]


def test_a_team_stays_until_the_requests_for_it_are_answered(acme, clerk):
    request = ask(open_desk(acme), teams=["finance"])

    assert acme.call("DELETE", "/teams/finance", status=409)["code"] == "team_in_use"
    clerk.answer(request, "approve")
    assert acme.call("DELETE", "/teams/finance")


def test_only_admins_change_teams_and_only_with_their_own_members(acme, clerk, outsider):
    manager = acme.teammate("manager")

    assert manager.get("/teams")["results"][0]["members"] == [clerk.user.email]
    assert manager.call("PATCH", "/teams/finance", {"add": [manager.user.email]}, status=403)
    assert manager.call("DELETE", "/teams/finance", status=403)
    assert manager.post("/teams", {"slug": "mine"}, status=403)
    assert outsider.call("DELETE", "/teams/finance", status=404)
    assert "add" in acme.call("PATCH", "/teams/finance", {"add": [outsider.user.email]}, status=400)["errors"]
    assert acme.post("/teams", {"slug": "finance"}, status=409)["code"] == "slug_taken"


def test_a_team_is_made_filled_renamed_and_deleted_on_its_pages(acme, owner, outsider):
    viewer, page = acme.teammate("viewer"), f"{SETTINGS}teams/night-shift/"

    assert "Nobody is in this team" in words(send(owner, f"{SETTINGS}teams/", "create", {"name": "Night shift"}))
    assert "There is already a team" in words(send(owner, f"{SETTINGS}teams/", "create", {"name": "Night Shift"}))
    send(owner, page, "add", {"people": [acme.user.email, viewer.user.email]})
    send(owner, page, "drop")
    assert group_of("night-shift") == [viewer.user.email]
    assert owner.post(page, {"action": "drop", "member": outsider.membership.id}).status_code == 404
    assert "&lt;b&gt;Late" in send(owner, page, "rename", {"name": "<b>Late"}).text
    assert client_of(viewer).post(page, {"action": "delete"}).status_code == 403
    assert "No teams yet" in words(send(owner, page, "delete"))
