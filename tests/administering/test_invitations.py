import re

import pytest

from core.errors import Forbidden, NotFound, Problem
from tests.administering.helpers import (
    SETTINGS,
    group_of,
    logged,
    member_path,
    newcomer,
    set_role,
    tables_holding,
    token_of,
    with_key,
)
from tests.support.browser import words
from tests.support.database import let_pass
from tests.support.forms import send
from tests.support.processes import free_port
from tests.support.waiting import at_once
from workspaces import invitations
from workspaces.invitations import accept_invitation, find_invitation
from workspaces.models import Membership, User, Workspace

NEW = "new@elsewhere.example"


def invite(tenant, **fields):
    return token_of(tenant.post("/invitations", fields))


def test_an_invitation_gives_its_role_and_teams_once_it_is_accepted(acme):
    acme.post("/teams", {"slug": "finance"})
    token = invite(acme, email=" New@Elsewhere.example", role="builder", teams=["finance"])
    assert (User.objects.count(), Membership.objects.count()) == (1, 1)

    accept_invitation(token=token, user=newcomer())

    [member] = acme.get("/members", email=NEW)["results"]
    assert (member["role"], member["teams"], group_of("finance")) == ("builder", ["finance"], [NEW])
    assert find_invitation(token) is None
    assert logged(acme, "member.joined")[0]["after"]["invited_by"] == acme.user.email


def test_inviting_does_not_tell_whether_an_address_has_an_account(acme, outsider):
    known, unknown = (acme.post("/invitations", {"email": email}) for email in (outsider.user.email, NEW))

    assert {field for field in known if known[field] != unknown[field]} == {"id", "email", "url", "expires_at"}
    assert len(acme.get("/members")["results"]) == 1


def test_an_invitation_is_bound_to_its_address(acme, outsider):
    token = invite(acme, email=NEW)

    with pytest.raises(Forbidden, match="another address"):
        accept_invitation(token=token, user=outsider.user)
    assert find_invitation(token)


def test_a_link_admits_no_more_people_than_it_says_even_at_once(acme):
    token = invite(acme, uses=2)

    def joining(user):
        def join():
            try:
                return bool(accept_invitation(token=token, user=user))
            except NotFound:
                return False

        return join

    assert sum(at_once(*[joining(newcomer(f"new{n}")) for n in range(5)])) == 2
    assert Membership.objects.count() == 3


def test_a_member_gains_nothing_by_a_link_and_one_who_was_removed_cannot_use_it_again(acme):
    viewer, user, token = acme.teammate("viewer"), newcomer(), invite(acme, role="manager", uses=5)

    assert accept_invitation(token=token, user=viewer.user).role == "viewer"
    acme.call("DELETE", f"/members/{accept_invitation(token=token, user=user).id}")

    with pytest.raises(Forbidden, match="used this invitation before"):
        accept_invitation(token=token, user=user)
    assert find_invitation(token).uses_left == 4


def test_an_invitation_ends_when_it_expires_or_is_revoked_or_replaced(acme):
    expired, replaced, kept = invite(acme, expires_in="1h"), invite(acme, email=NEW), invite(acme, email=NEW)
    revoked = acme.post("/invitations", {})
    acme.call("DELETE", f"/invitations/{revoked['id']}")
    let_pass("2h")

    for token in (expired, replaced, token_of(revoked)):
        with pytest.raises(NotFound):
            accept_invitation(token=token, user=acme.user)
    assert [each["id"] for each in acme.get("/invitations")["results"]] == [str(find_invitation(kept).id)]


def test_an_invitation_dies_for_good_when_its_sender_no_longer_holds_what_it_grants(acme):
    sender = acme.teammate("owner", "second")
    for_owner, for_viewer = invite(sender, role="owner"), invite(sender, role="viewer")

    set_role(acme, sender, "admin")
    assert (find_invitation(for_owner), find_invitation(for_viewer).role) == (None, "viewer")
    set_role(acme, sender, "manager")
    set_role(acme, sender, "owner")
    assert (find_invitation(for_owner), find_invitation(for_viewer)) == (None, None)


@pytest.mark.parametrize("fate", ["removed", "disabled", "key revoked"])
def test_an_invitation_dies_with_its_sender(acme, fate):
    admin = acme.teammate("admin")
    token = invite(admin)

    if fate == "removed":
        acme.call("DELETE", member_path(admin))
    elif fate == "disabled":
        User.objects.filter(id=admin.user.id).update(is_active=False)
    else:
        acme.call("DELETE", f"/keys/{admin.membership.api_keys.get().id}")

    assert find_invitation(token) is None


def test_nobody_invites_to_more_than_they_hold(acme, outsider):
    scoped, sent = with_key(acme, "admin"), acme.post("/invitations", {})

    assert acme.teammate("admin").post("/invitations", {"role": "owner"}, status=403)["code"] == "beyond_own_rights"
    assert 'the scope "all"' in scoped.post("/invitations", {"role": "admin"}, status=403)["detail"]
    assert scoped.post("/invitations", {"role": "viewer"})
    manager = acme.teammate("manager")
    assert manager.post("/invitations", {"role": "viewer"}, status=403)
    assert manager.get("/invitations", status=403)
    assert outsider.call("DELETE", f"/invitations/{sent['id']}", status=404)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"email": "nobody"}, "email"),
        ({"email": "a@b.example\nBcc: c@d.example"}, "email"),
        ({"role": "boss"}, "role"),
        ({"teams": ["theirs"]}, "teams"),
        ({"expires_in": "31d"}, "expires_in"),
        ({"expires_in": "0s"}, "expires_in"),
        ({"email": NEW, "uses": 2}, "uses"),
        ({"role": "admin", "uses": 2}, "uses"),
    ],
)
def test_a_bad_invitation_is_refused(acme, outsider, body, field):
    outsider.post("/teams", {"slug": "theirs"})

    assert list(acme.post("/invitations", body, status=400)["errors"]) == [field]


def test_a_workspace_cannot_flood_strangers_or_invite_its_own_members(acme, monkeypatch):
    monkeypatch.setattr(invitations, "MOST_PER_DAY", 1)
    assert acme.post("/invitations", {"email": acme.user.email}, status=409)["code"] == "already_member"
    invite(acme)

    assert acme.post("/invitations", {}, status=409)["code"] == "too_many_invitations"
    let_pass("25h")
    assert invite(acme)


@pytest.mark.parametrize("state", [{"max_members": 1}, {"suspended_at": "2020-01-01T00:00:00Z"}])
def test_a_full_or_suspended_workspace_admits_nobody_and_keeps_the_invitation(acme, state):
    token = invite(acme)
    Workspace.objects.update(**state)

    with pytest.raises(Problem, match=r"quota|suspended"):
        accept_invitation(token=token, user=newcomer())
    assert (Membership.objects.count(), find_invitation(token).uses_left) == (1, 1)


def test_with_a_mail_server_the_link_goes_only_to_the_address_and_only_once(acme, settings, mailoutbox):
    settings.EMAIL_HOST = "mail.example"
    acme.call("PATCH", "/workspace", {"name": "Acme\nBcc: spy@rival.example"})

    sent, again = (acme.post("/invitations", {"email": NEW}, headers={"Idempotency-Key": "k"}) for _ in range(2))

    [mail] = mailoutbox
    assert (sent["url"], sent["mailed"], again["id"], mail.recipients()) == (None, True, sent["id"], [NEW])
    assert "\n" not in mail.message()["Subject"]
    assert find_invitation(re.search("/join/(.+)/", mail.body)[1]).mailed


def test_if_the_mail_fails_the_link_is_shown_and_proves_no_address(acme, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()

    assert not find_invitation(invite(acme, email=NEW)).mailed


def test_a_link_is_shown_once_and_stored_nowhere(acme, owner):
    first, again = (acme.post("/invitations", {}, headers={"Idempotency-Key": "k"}) for _ in range(2))
    page = send(owner, f"{SETTINGS}members/", "invite", {"email": NEW, "role": "viewer"})
    token = re.search('/join/(.+?)/"', page.text)[1]

    assert (again["id"], again["url"], find_invitation(token).role) == (first["id"], None, "viewer")
    assert "no-store" in page["Cache-Control"]
    assert token not in owner.get(f"{SETTINGS}members/").text + str(owner.cookies) + str(dict(owner.session))
    assert tables_holding(token) == tables_holding(token_of(first)) == []
    assert "workspaces_invitation" in tables_holding(NEW)


def test_the_page_keeps_what_was_typed_and_revokes(acme, owner):
    refused = send(owner, f"{SETTINGS}members/", "link", {"uses": "40", "role": "admin"})
    assert "is for one person" in words(refused)
    assert 'value="40"' in refused.text
    token = invite(acme, uses=40)

    assert "Link for 40 people" in words(owner.get(f"{SETTINGS}members/"))
    send(owner, f"{SETTINGS}members/", "revoke")
    assert find_invitation(token) is None
