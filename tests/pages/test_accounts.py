import pytest

from tests.support.browser import client_of, words
from tests.support.database import let_pass
from workspaces import sign_in_links
from workspaces.members import add_member

PASSWORD = "a long enough phrase"
NEW_PASSWORD = {"new_password1": "quite another phrase", "new_password2": "quite another phrase"}


@pytest.fixture
def with_password(acme):
    acme.user.set_password(PASSWORD)
    acme.user.save()
    return acme


def link_for(tenant):
    return f"/sign-in/{sign_in_links.issue(tenant.user)}/"


def is_signed_in(client):
    return client.get("/w/acme/").status_code == 200


def test_a_password_signs_in_whatever_the_case_of_the_email(with_password):
    client = client_of()
    reply = client.post("/sign-in/", {"username": "Owner@Acme.example", "password": PASSWORD}, follow=True)
    assert reply.redirect_chain[-1][0] == "/w/acme/"


def test_a_wrong_password_keeps_the_email(with_password):
    reply = client_of().post("/sign-in/", {"username": "owner@acme.example", "password": "wrong"})
    assert "do not match" in words(reply)
    assert 'value="owner@acme.example"' in reply.text


def test_only_a_post_signs_out(owner):
    assert owner.get("/sign-out/").status_code == 405
    assert is_signed_in(owner)
    owner.post("/sign-out/")
    assert not is_signed_in(owner)


def test_a_mail_scanner_does_not_use_a_link_up(acme):
    client, link = client_of(), link_for(acme)
    assert client.head(link).status_code == client.get(link).status_code == 200
    assert not is_signed_in(client)
    assert client.post(f"{link}?next=/w/acme/process/").url == "/w/acme/process/"
    assert is_signed_in(client)


def test_a_link_works_once(acme):
    link, late = link_for(acme), client_of()
    client_of().post(link)
    assert late.post(link).status_code == 410
    assert not is_signed_in(late)


@pytest.mark.parametrize("target", ["https://other.example/", "//other.example", "javascript:alert(1)"])
def test_a_link_leads_to_no_other_site(acme, target):
    link = link_for(acme)
    assert client_of().post(link, {"next": target}).url == "/"
    assert target not in client_of().get(link, {"next": target}).text


def test_a_form_without_its_token_changes_nothing(acme):
    client = client_of(enforce_csrf_checks=True)
    reply = client.post(link_for(acme))
    assert (reply.status_code, is_signed_in(client)) == (403, False)
    assert "Form expired" in words(reply)


def test_someone_without_a_password_sets_one_and_stays_signed_in(acme, owner):
    assert owner.post("/password/", NEW_PASSWORD).status_code == 302
    assert is_signed_in(owner)
    assert client_of().login(username=acme.user.email, password=NEW_PASSWORD["new_password1"])


def test_changing_a_password_needs_the_old_one(with_password):
    client = client_of(with_password)
    assert client.post("/password/", NEW_PASSWORD).status_code == 200
    assert client.post("/password/", NEW_PASSWORD | {"old_password": PASSWORD}).status_code == 302


@pytest.mark.parametrize(("later", "status"), [("1m", 302), ("1h", 200)])
def test_a_link_stands_in_for_a_forgotten_password_for_a_while(with_password, later, status):
    client = client_of()
    client.post(link_for(with_password))
    let_pass(later)
    assert client.post("/password/", NEW_PASSWORD).status_code == status


def test_a_member_of_several_workspaces_picks_one(acme, outsider, owner):
    assert owner.get("/").url == "/w/acme/"
    add_member(actor=outsider.actor, email=acme.user.email, role="viewer")
    assert "Acme" in words(owner.get("/"))
    assert "Rival" in words(owner.get("/"))
