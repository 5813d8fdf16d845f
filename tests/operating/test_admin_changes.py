import re

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from agents.models import Agent
from casework.console.accounts.identity import create_account
from casework.operating.actions.operators import add_operator, remove_operator
from queues.models import Case
from tests.operating.acting import OPERATOR, act, logged, url_of
from tests.support.browser import client_of, words
from workspaces.models import AuditEntry, SignInLink, Workspace

NEW = "/admin/workspaces/workspace/add/"


def test_a_new_workspaces_new_owner_gets_a_link_that_is_shown_once(admin):
    created = admin.post(NEW, {"action": "create", "slug": "north", "owner": "Lead@north.example"}, follow=True)

    link = re.search(r"/sign-in/[^<]+", created.text)[0]
    assert client_of().post(link, follow=True).request["PATH_INFO"] == "/w/north/"
    assert "/sign-in/" not in admin.get(url_of(Workspace.objects.get())).text
    entries = AuditEntry.objects.filter(actor=OPERATOR).order_by("id")
    assert [entry.action for entry in entries] == ["workspace.created", "member.added"]


def test_no_link_is_made_for_an_account_that_exists(acme, outsider, admin):
    admin.post(NEW, {"action": "create", "slug": "north", "owner": "OWNER@acme.example"})
    act(admin, outsider.workspace, "owner", email="owner@acme.example")

    assert [each.role for each in acme.user.memberships.all()] == ["owner"] * 3
    assert not SignInLink.objects.exists()
    assert logged(outsider) == ["member.added"]


def test_adding_a_member_as_owner_promotes_them(acme, admin):
    clerk = acme.teammate("operator")
    act(admin, acme.workspace, "owner", email="Operator@acme.example")

    assert clerk.get(f"/members/{clerk.membership.id}")["role"] == "owner"
    assert logged(acme) == ["member.role_changed"]


def test_the_operator_is_told_when_a_new_owner_must_first_prove_their_address(acme, admin):
    create_account(email="lead@acme.example", name="", password=None, proved=False)
    page = admin.post(url_of(acme.workspace), {"action": "owner", "email": "lead@acme.example"}, follow=True)

    assert "casework sign-in-link lead@acme.example" in words(page)
    assert not SignInLink.objects.exists()


def test_who_became_an_operator_is_on_record_though_they_belong_to_no_workspace(acme, admin):
    second = add_operator(email="second@host.example")
    add_operator(email=second.email)
    act(admin, second, "deactivate")
    add_operator(email=second.email)
    remove_operator(email=second.email)

    entries = list(AuditEntry.objects.filter(subject=second.email).order_by("id"))
    assert [(entry.action, entry.after) for entry in entries] == [
        ("operator.added", {"operator": True, "active": True}),
        ("person.deactivated", {"active": False}),
        ("operator.added", {"operator": True, "active": True}),
        ("operator.removed", {"operator": False, "active": True}),
    ]
    assert "operator.removed" in admin.get("/admin/workspaces/auditentry/").text
    assert "The command line" in words(admin.get(url_of(entries[0])))
    assert "host.example" not in acme.http.get("/audit").text


@pytest.mark.parametrize(("slug", "status", "said"), [("acme", 409, "already a workspace"), ("No Good", 400, "slug")])
def test_a_refused_workspace_keeps_what_was_typed(acme, admin, slug, status, said):
    refused = admin.post(NEW, {"action": "create", "slug": slug, "owner": "lead@north.example"})
    assert (refused.status_code, Workspace.objects.count()) == (status, 1)
    assert said in words(refused).lower()
    assert 'value="lead@north.example"' in refused.text


def test_quotas_are_set_shown_against_use_and_enforced(desk, admin):
    desk.add_many(3)
    desk.settle(desk.start())
    act(admin, desk.workspace, "quotas", max_queues=2, max_members=0, max_open_cases=2)

    assert "acme Active 1 of 0 2 of 2 2 2 of 2" in words(admin.get("/admin/workspaces/workspace/"))
    assert desk.apply("queues: {more: {}}", status=403)["code"] == "quota_reached"
    assert desk.http.post("/queues/tickets/cases", json={"title": "One more"}).json()["code"] == "backlog_full"
    entry = AuditEntry.objects.get(actor=OPERATOR)
    assert (entry.before["max_queues"], entry.after["max_queues"]) == (None, 2)

    act(admin, desk.workspace, "quotas", max_queues="")
    desk.apply("queues: {more: {}}")


@pytest.mark.parametrize("quota", ["-1", "many", "99999999999"])
def test_a_bad_quota_is_refused_beside_its_field(acme, admin, quota):
    assert 'aria-invalid="true"' in act(admin, acme.workspace, "quotas", 400, max_agents=quota).text
    assert logged(acme) == []


def test_deactivating_locks_a_person_out_until_they_are_reactivated(acme, outsider, admin):
    act(admin, outsider.workspace, "owner", email=acme.user.email)
    browser = client_of(acme)

    act(admin, acme.user, "deactivate")
    assert browser.get("/w/acme/").status_code == 302
    acme.get("/workspace", 401)

    act(admin, acme.user, "reactivate")
    acme.get("/workspace")
    assert logged(acme) == logged(outsider)[1:] == ["person.deactivated", "person.reactivated"]


def test_a_lost_second_factor_is_reset_and_never_shown(acme, admin):
    TOTP.activate(acme.user, secret := generate_totp_secret())
    page = admin.get(url_of(acme.user))
    assert ("<dt>Two-factor</dt><dd>On" in page.text, secret in page.text) == (True, False)

    act(admin, acme.user, "reset")
    assert not Authenticator.objects.exists()
    assert logged(acme) == ["member.two_factor_reset"]


@pytest.mark.parametrize("action", ["deactivate", "reset"])
def test_an_operator_cannot_change_their_own_account_here(operator, admin, action):
    assert "Ask another operator" in words(act(admin, operator.user, action, 409))


def test_a_role_is_changed_and_a_member_removed(desk, admin):
    clerk = desk.teammate("operator")
    act(admin, clerk.membership, "role", role="viewer")
    clerk.post("/queues/tickets/cases", {"title": "No"}, status=403)

    act(admin, clerk.membership, "remove")
    clerk.get("/workspace", 401)
    assert logged(desk) == ["member.role_changed", "member.removed"]


def test_the_last_owner_stays(acme, admin):
    act(admin, acme.membership, "role", 409, role="viewer")
    act(admin, acme.membership, "remove", 409)
    assert logged(acme) == []


def test_an_agent_is_paused_and_resumed(desk, admin):
    desk.add()
    agent = Agent.objects.get(slug="helpdesk")
    act(admin, agent, "pause", reason="It floods the mail server")
    assert desk.claim() == []
    assert "It floods the mail server" in words(admin.get(url_of(agent)))

    act(admin, agent, "resume")
    assert len(desk.claim()) == 1
    assert logged(desk) == ["agent.paused", "agent.resumed"]


def test_a_case_is_canceled_and_retried_in_the_operators_name(desk, admin):
    case = Case.objects.get(id=desk.add())
    act(admin, case, "retry", 409)
    act(admin, case, "cancel", reason="Asked by phone")
    act(admin, case, "retry")

    assert desk.history(case.id) == ["case.created", "case.canceled", "case.retried"]
    assert f"{OPERATOR} canceled" in words(client_of(desk).get(f"/w/acme/cases/{case.id}/"))
    assert logged(desk) == ["case.canceled", "case.retried"]
    entry = AuditEntry.objects.get(action="case.canceled")
    assert "Asked by phone" in words(admin.get(url_of(entry)))
