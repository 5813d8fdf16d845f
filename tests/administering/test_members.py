import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from casework.administering.membership import change_role, remove_member
from casework.notices.making import make_notices
from core.errors import Conflict, Problem
from queues.models import Queue
from tests.administering.helpers import SETTINGS, group_of, logged, member_path, set_role, with_key
from tests.support.asking import ask, open_desk
from tests.support.browser import client_of, words
from tests.support.forms import send
from tests.support.waiting import at_once
from workspaces import sharing
from workspaces.actor import Actor
from workspaces.members import add_member
from workspaces.models import Membership, User
from workspaces.roles import PERMISSIONS, Permission


def test_a_new_role_holds_at_once_for_keys_too_and_is_audited(acme):
    acme.apply()
    clerk = acme.teammate("operator")

    assert set_role(acme.teammate("admin"), clerk, "viewer")["role"] == "viewer"

    assert clerk.post("/queues/tickets/cases", {"title": "No"}, status=403)
    [entry] = logged(acme, "member.role_changed")
    assert (entry["person"], entry["before"], entry["after"]) == (
        "admin@acme.example",
        {"role": "operator"},
        {"role": "viewer"},
    )


def test_nobody_grants_more_than_they_hold_or_touches_one_above_them(acme, outsider):
    admin, manager, second = acme.teammate("admin"), acme.teammate("manager"), acme.teammate("owner", "second")
    scoped = with_key(acme, "admin")

    for by, whom, role in [
        (admin, admin, "owner"),
        (admin, manager, "owner"),
        (admin, second, "viewer"),
        (manager, manager, "admin"),
        (scoped, manager, "admin"),
        (scoped, second, "admin"),
    ]:
        set_role(by, whom, role, status=403)
    assert admin.call("DELETE", member_path(second), status=403)
    assert manager.call("DELETE", member_path(admin), status=403)
    assert set_role(outsider, manager, "viewer", status=404)
    assert outsider.call("DELETE", member_path(manager), status=404)
    assert set_role(scoped, manager, "operator")


def test_the_last_owner_cannot_leave_or_be_demoted_even_by_the_operator(acme):
    User.objects.filter(id=acme.teammate("owner", "disabled").user.id).update(is_active=False)

    assert acme.call("DELETE", member_path(acme), status=409)["code"] == "last_owner"
    assert set_role(acme, acme, "admin", status=409)["code"] == "last_owner"
    with pytest.raises(Conflict):
        remove_member(actor=Actor.platform(acme.workspace), membership=acme.membership)


@pytest.mark.parametrize("target", ["themselves", "each other"])
@pytest.mark.parametrize("act", [remove_member, lambda **named: change_role(role="viewer", **named)])
def test_of_two_owners_who_race_one_stays(acme, target, act):
    owners = [acme, acme.teammate("owner", "second")]

    def attempt(actor, whom):
        def run():
            try:
                act(actor=actor, membership=whom.membership)
            except Problem:
                return False
            return True

        return run

    targets = owners if target == "themselves" else owners[::-1]
    assert sorted(at_once(*[attempt(by.actor, whom) for by, whom in zip(owners, targets, strict=True)])) == [
        False,
        True,
    ]
    assert Membership.objects.filter(role="owner").count() == 1


def test_rights_lost_since_the_request_began_are_not_used(acme):
    admin, viewer = acme.teammate("admin"), acme.teammate("viewer")
    stale = admin.actor
    set_role(acme, admin, "viewer")

    with pytest.raises(Problem, match="may not"):
        change_role(actor=stale, membership=viewer.membership, role="admin")


def test_a_share_lost_since_the_request_began_is_not_used_to_take_it_back(acme):
    builder = acme.teammate("builder")
    builder.apply("queues: {mine: {}}")
    stale, queue = builder.actor, Queue.objects.get()
    assert stale.may(Permission.BUILD, queue)
    acme.share("queues/mine", builder, None)

    with pytest.raises(Problem, match="manage access"):
        sharing.change_access(actor=stale, subject=queue, change=sharing.AccessChange(restricted=True))


def test_any_member_may_leave_but_not_through_a_narrow_key(acme):
    viewer = acme.teammate("viewer")

    assert with_key(viewer, "read").call("DELETE", member_path(viewer), status=403)["code"] == "scope_missing"
    assert client_of(viewer).post(SETTINGS, {"action": "leave"}).status_code == 302

    assert viewer.get("/me", status=401)
    assert logged(acme, "member.left")[0]["before"]["keys"] == ["Tests", "Scoped"]


def test_one_who_is_removed_and_added_again_gets_no_old_access_back(acme):
    acme.apply()
    clerk = acme.teammate("operator")
    acme.post("/teams", {"slug": "finance", "members": [clerk.user.email]})
    shares = {"restricted": True, "teams": {"finance": "work"}, "people": {clerk.user.email: "work"}}
    acme.call("PATCH", "/queues/tickets/access", shares)
    assert clerk.get("/queues/tickets")

    acme.call("DELETE", member_path(clerk))

    assert (clerk.get("/me", status=401)["code"], group_of("finance")) == ("unauthenticated", [])
    assert acme.teammate("operator").get("/queues/tickets", status=404)


def test_leaving_one_workspace_touches_no_other(acme, outsider):
    guest = add_member(actor=acme.actor, email=outsider.user.email, role="admin")
    outsider.apply()
    outsider.post("/teams", {"slug": "theirs", "members": [outsider.user.email]})

    acme.call("DELETE", f"/members/{guest.id}")

    assert (outsider.get("/queues/tickets")["owner"], *group_of("theirs")) == (outsider.user.email,) * 2


@pytest.mark.parametrize("fate", ["removed", "leaves", "made a viewer"])
def test_nothing_waits_for_one_who_can_no_longer_work(acme, fate):
    builder = open_desk(acme.teammate("manager"))
    request, held = ask(builder), builder.add("checks")
    builder.start("clerks")
    acme.call("PUT", "/me/absence", {"deputy": builder.user.email, "until": "2999-01-01T00:00:00Z"})
    assert acme.get("/requests", mine="true")["results"] == []

    if fate == "made a viewer":
        set_role(acme, builder, "viewer")
    else:
        (acme if fate == "removed" else builder).call("DELETE", member_path(builder))

    assert acme.case(held)["status"] == "pending"
    assert acme.get("/queues/refunds")["owner"] == acme.user.email
    assert [each["id"] for each in acme.get("/requests", mine="true")["results"]] == [request["id"]]
    assert acme.get("/me")["absence"] is None


def test_removing_a_named_approver_warns_and_tells_the_admins(acme, owner):
    approver = acme.teammate("operator")
    open_desk(acme).apply(
        "agents: {refunder: {kind: worker, consumes: [refunds], asks: {people: [operator@acme.example]}}}"
    )
    request, page = ask(acme), f"{SETTINGS}members/{approver.membership.id}/"

    assert "will need another approver: Refunder. 1 open request names them" in words(owner.get(page))
    assert "is no longer a member" in words(send(owner, page, "remove"))
    make_notices()
    assert acme.get("/notices")["results"][0]["request"] == request["id"]
    assert "request.reminded" in acme.history(request["case"])


def test_whatever_takes_access_away_is_announced(acme, monkeypatch):
    clerk, sent = acme.teammate("operator"), []
    acme.post("/teams", {"slug": "finance", "members": [clerk.user.email]})
    monkeypatch.setattr(sharing.hints, "send", lambda audience, topics: sent.extend(topics))

    set_role(acme, clerk, "viewer")
    acme.call("PATCH", "/teams/finance", {"remove": [clerk.user.email]})
    acme.call("DELETE", "/teams/finance")
    acme.call("DELETE", member_path(clerk))
    acme.call("PATCH", "/workspace", {"require_two_factor": True})

    assert sent == [sharing.access_topic(acme.workspace)] * 5


def test_the_pages_list_and_change_members_and_offer_only_what_is_allowed(acme, owner):
    admin, viewer = client_of(acme.teammate("admin")), acme.teammate("viewer")
    page = f"{SETTINGS}members/{viewer.membership.id}/"
    acme.post("/invitations", {"email": "secret@elsewhere.example"})

    seen = words(client_of(viewer).get(f"{SETTINGS}members/"))
    assert ("3 members" in seen, "Invite" in seen, "secret@" in seen) == (True, False, False)
    assert "1 member found" in words(owner.get(f"{SETTINGS}members/", {"search": "VIEW"}))
    assert client_of(viewer).post(page, {"action": "role", "role": "admin"}).status_code == 403
    assert 'value="owner"' not in admin.get(page).text
    assert send(admin, page, "role", {"role": "owner"}).status_code == 403
    assert "now has the role builder" in words(send(admin, page, "role", {"role": "builder"}))
    assert "Make someone else an owner first" in words(send(owner, SETTINGS, "leave"))


def test_the_roles_page_and_call_print_the_table(acme):
    viewer = acme.teammate("viewer")

    page = client_of(viewer).get(f"{SETTINGS}roles/").text

    assert page.count('aria-label="Yes"') == sum(map(len, PERMISSIONS.values()))
    assert viewer.get("/roles")["results"][0] == {"role": "viewer", "permissions": ["view"]}


@pytest.mark.parametrize("path", ["members/", "keys/", "teams/everyone/", "audit/"])
def test_more_members_cost_a_page_no_more_queries(acme, owner, path):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert owner.get(SETTINGS + path).status_code == 200
        return len(made)

    def grow(*names):
        acme.call("PATCH", "/teams/everyone", {"add": [acme.teammate("viewer", name).user.email for name in names]})

    acme.post("/teams", {"slug": "everyone"})
    grow("first")
    queries()
    few = queries()
    grow("second", "third", "fourth")

    assert queries() == few
