import pytest
from allauth.socialaccount.models import SocialAccount

from casework.console.accounts.models import UnprovedAddress
from tests.support.accounts import (
    NEW_PASSWORD,
    OTHER_PASSWORD,
    PASSWORD,
    give_two_factor,
    invitation_to,
    is_signed_in,
    link_for,
    path_in,
    try_password,
)
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from workspaces.members import add_member
from workspaces.models import Invitation, Membership, User, Workspace

EMAIL = "clerk@acme.example"
ACCOUNT = {"name": "Clerk", "password": PASSWORD}


def clerk():
    return User.objects.filter(email=EMAIL).first()


@pytest.fixture
def squatter(outsider):
    """Another workspace's admin, signed in to an account they made for the clerk's address with their own link."""
    client = client_of()
    assert client.post(invitation_to(outsider, EMAIL), ACCOUNT).url == "/w/rival/"
    return client


def test_a_newcomer_makes_an_account_though_sign_up_is_closed(acme):
    client, link = client_of(), invitation_to(acme, EMAIL, role="builder")
    assert client.head(link).status_code == client.get(link).status_code == 200
    assert clerk() is None
    assert "too short" in words(client.post(link, {"password": "short"}))
    assert client.post(link, ACCOUNT | {"email": "other@acme.example"}).url == "/w/acme/"
    assert client.get("/w/acme/").status_code == 200
    assert (clerk().name, clerk().memberships.get().role) == ("Clerk", "builder")
    assert client_of().post(link, ACCOUNT).status_code == 410


def test_a_signed_in_person_accepts_with_a_post(acme, outsider):
    client, link = client_of(outsider), invitation_to(acme, outsider.user.email)
    assert "Join Acme" in words(client.get(link))
    assert client.get("/w/acme/").status_code == 404
    assert client.post(link, follow=True).redirect_chain == [("/w/acme/", 302)]


def test_an_invitation_serves_only_its_address(acme, outsider):
    reply = client_of(outsider).post(invitation_to(acme, EMAIL))
    assert (reply.status_code, outsider.user.memberships.count()) == (403, 1)
    assert f"is for {EMAIL}" in words(reply)


@pytest.mark.parametrize("addressed", [True, False])
def test_an_invitation_sets_no_password_on_an_account_that_has_none(acme, outsider, addressed):
    client, link = client_of(), invitation_to(outsider, acme.user.email if addressed else None)
    assert "has an account already" in words(client.post(link, ACCOUNT | {"email": acme.user.email.upper()}))
    assert not is_signed_in(client)
    assert not User.objects.get(id=acme.user.id).has_usable_password()


def test_a_refused_join_leaves_no_account(acme):
    link = invitation_to(acme, EMAIL)
    Workspace.objects.update(max_members=1)
    assert client_of().post(link, ACCOUNT).status_code == 400
    assert clerk() is None


def test_with_a_mail_server_a_link_that_an_admin_saw_makes_no_account(acme, mailbox):
    admin, newcomer = client_of(), client_of()
    assert "Check your email" in words(admin.post(invitation_to(acme, EMAIL), ACCOUNT))
    link = path_in(mailbox[0])
    assert newcomer.head(link).status_code == newcomer.get(link).status_code == 200
    assert (mailbox[0].to, clerk()) == ([EMAIL], None)
    assert newcomer.post(link, ACCOUNT).url == "/w/acme/"
    assert (is_signed_in(newcomer), is_signed_in(admin), UnprovedAddress.objects.count()) == (True, False, 0)
    assert client_of().post(link, ACCOUNT).status_code == 410


def test_an_invitation_that_was_only_emailed_needs_no_second_email(acme, mailbox):
    link = invitation_to(acme, EMAIL)
    Invitation.objects.update(mailed=True)
    assert client_of().post(link, ACCOUNT).url == "/w/acme/"
    assert (mailbox, UnprovedAddress.objects.count()) == ([], 0)


@pytest.mark.parametrize("spoiled", ["expired", "revoked", "altered"])
def test_an_emailed_link_can_die(acme, mailbox, spoiled):
    client_of().post(invitation_to(acme), {"email": EMAIL})
    link = path_in(mailbox[0])
    if spoiled == "expired":
        let_pass("25h")
    elif spoiled == "revoked":
        Invitation.objects.update(uses_left=0)
    else:
        link = link.replace("/sign-up/", "/sign-up/A")
    assert (client_of().post(link, ACCOUNT).status_code, clerk()) == (410, None)


def test_a_squatter_gets_nothing_that_the_operator_gives_the_address(acme, squatter):
    SocialAccount.objects.create(user=clerk(), provider="oidc", uid="squatter")
    add_member(actor=acme.actor, email=EMAIL, role="admin")
    assert squatter.get("/w/acme/").status_code == 302
    assert "nobody has confirmed" in words(try_password(EMAIL)[1])

    owner = client_of()
    owner.post(link_for(clerk()))
    assert owner.get("/w/acme/").status_code == 200
    assert not is_signed_in(squatter)
    assert not is_signed_in(try_password(EMAIL)[0])
    assert not SocialAccount.objects.exists()


def test_a_squatter_does_not_become_an_operator(squatter):
    User.objects.filter(email=EMAIL).update(is_superuser=True)
    assert not is_signed_in(squatter)


def test_a_reset_shuts_a_squatter_out(squatter, mailbox):
    SocialAccount.objects.create(user=clerk(), provider="oidc", uid="squatter")
    owner = client_of()
    owner.post("/password/reset/", {"email": EMAIL})
    owner.post(owner.get(path_in(mailbox[0])).url, NEW_PASSWORD)
    assert (is_signed_in(squatter), SocialAccount.objects.count(), UnprovedAddress.objects.count()) == (False, 0, 0)
    assert is_signed_in(try_password(EMAIL, OTHER_PASSWORD)[0])


def test_proving_an_address_does_not_lift_a_second_factor(squatter):
    give_two_factor(clerk())
    assert client_of().post(link_for(clerk())).url == "/sign-in/code/"


def test_an_unproved_account_keeps_what_it_takes_up_itself(acme, squatter):
    squatter.post(invitation_to(acme, EMAIL))
    squatter.post("/workspaces/new/", {"name": "Own"})
    assert [squatter.get(f"/w/{slug}/").status_code for slug in ("rival", "acme", "own")] == [200, 200, 200]


def test_sign_up_is_closed_by_default():
    assert client_of().post("/sign-up/", ACCOUNT | {"email": EMAIL}).status_code == 403
    assert clerk() is None
    assert "Create an account" not in words(client_of().get("/sign-in/"))


def test_open_sign_up_proves_the_address_and_gives_no_account_away(acme, settings, mailbox):
    settings.SIGN_UP_OPEN = True
    client = client_of()
    new, taken = (client.post("/sign-up/", {"email": email}) for email in (EMAIL, acme.user.email))
    assert words(new) == words(taken)
    assert "has an account already" in mailbox[1].body
    assert "no workspace yet" in words(client.post(path_in(mailbox[0]), ACCOUNT, follow=True))
    assert not Membership.objects.filter(user=clerk()).exists()


def test_closing_sign_up_ends_its_links(settings, mailbox):
    settings.SIGN_UP_OPEN = True
    client_of().post("/sign-up/", {"email": EMAIL})
    settings.SIGN_UP_OPEN = False
    assert client_of().post(path_in(mailbox[0]), ACCOUNT).status_code == 410
