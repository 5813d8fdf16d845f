import re

import pytest
from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet
from django.contrib.sessions.models import Session

from tests.support.accounts import (
    NEW_PASSWORD,
    OTHER_PASSWORD,
    PASSWORD,
    app_code,
    give_two_factor,
    is_signed_in,
    link_for,
    path_in,
    try_password,
)
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from workspaces.members import add_member
from workspaces.models import AuditEntry, Workspace

CODE = "/sign-in/code/"


def set_up(client, page="/account/two-factor/"):
    """The app's key, and the page that follows."""
    key = re.search(r"data-key>(\w+)<", client.get(page).text)[1]
    return key, client.post(page, {"code": app_code(key)}, follow=True)


def require(tenant):
    Workspace.objects.filter(id=tenant.workspace.id).update(require_two_factor=True)


def test_setting_up_needs_a_right_code_and_stores_nothing_readable(person):
    client, _ = try_password(person.email)
    client.get("/account/two-factor/")
    assert "wrong" in words(client.post("/account/two-factor/", {"code": "12345"}))
    key, page = set_up(client)
    codes = re.findall(r"<code>(\d+)</code>", page.text)
    assert len(codes) == 10
    assert client.get("/account/recovery-codes/download/").text.split() == codes
    totp, recovery = (each.data for each in Authenticator.objects.order_by("-type"))
    assert key not in str([totp, [session.get_decoded() for session in Session.objects.all()]])
    assert not re.fullmatch("[0-9a-f]+", recovery["seed"])
    assert AuditEntry.objects.filter(action="member.two_factor_on", subject=person.email).count() == 1


@pytest.mark.parametrize("kind", ["app", "recovery"])
def test_a_password_needs_a_code_which_works_once(person, kind):
    recovery = give_two_factor(person)
    code = app_code() if kind == "app" else recovery[0]
    for works in (True, False):
        client, reply = try_password(person.email)
        assert (reply.url, is_signed_in(client)) == (CODE, False)
        client.post(CODE, {"code": code})
        assert is_signed_in(client) == works


def test_codes_cannot_be_guessed_by_starting_again(person):
    give_two_factor(person)
    for _ in range(5):
        try_password(person.email)[0].post(CODE, {"code": "wrong"})
    client, _ = try_password(person.email)
    assert "Too many" in words(client.post(CODE, {"code": app_code()}))


def test_a_form_without_a_code_is_refused(person):
    give_two_factor(person)
    client, _ = try_password(person.email)
    assert (client.post(CODE).url, is_signed_in(client)) == (CODE, False)


def test_a_link_needs_the_code_too(person, outsider):
    give_two_factor(person)
    client = client_of(outsider)
    assert client.post(link_for(person), {"next": "/password/"}).url == CODE
    assert client.post("/password/", NEW_PASSWORD).url.startswith("/sign-in/")
    assert client.post(CODE, {"code": app_code()}).url == "/password/"
    assert client.post("/password/", NEW_PASSWORD).url == "/account/"


def test_a_reset_leaves_the_code_to_give(person, mailbox):
    give_two_factor(person)
    client = client_of()
    client.post("/password/reset/", {"email": person.email})
    client.post(client.get(path_in(mailbox[0])).url, NEW_PASSWORD)
    assert not is_signed_in(client)
    assert try_password(person.email, OTHER_PASSWORD)[1].url == CODE


def test_a_lost_encryption_key_lets_nobody_in(person, settings):
    give_two_factor(person)
    settings.ENCRYPTION_KEYS = [Fernet.generate_key()]
    client, _ = try_password(person.email)
    assert "lacks the key" in words(client.post(CODE, {"code": app_code()}))
    assert not is_signed_in(client)


def test_an_old_session_confirms_before_it_reads_codes_or_turns_them_off(person):
    client, _ = try_password(person.email)
    set_up(client)
    let_pass("1h")
    for page in ("recovery-codes/", "recovery-codes/download/", "recovery-codes/new/", "two-factor/off/"):
        assert client.get(f"/account/{page}").url.startswith("/account/confirm/")
    confirm = client.post("/account/two-factor/off/").url
    client.post(confirm, {"password": "wrong"})
    assert Authenticator.objects.count() == 2
    assert client.post(confirm, {"password": PASSWORD}).url == "/account/"
    assert not Authenticator.objects.exists()


def test_a_workspace_leads_a_member_to_set_it_up_and_back(acme, outsider):
    require(acme)
    add_member(actor=outsider.actor, email=acme.user.email, role="viewer")
    client = client_of(acme)
    assert client.get("/w/rival/").status_code == 200
    assert client.post("/w/acme/process/", {"action": "apply"}).url.startswith("/account/two-factor/")
    page = client.get("/w/acme/process/").url
    assert "Acme requires it" in words(client.get(page))
    assert 'href="/w/acme/process/">Continue' in set_up(client, page)[1].text
    assert client.get("/w/acme/process/").status_code == 200


def test_a_session_from_before_must_show_a_code(acme):
    require(acme)
    client = client_of(acme)
    give_two_factor(acme.user)
    page = client.get("/w/acme/").url
    assert client.post(page, {"code": app_code()}).url == "/w/acme/"
    assert client.get("/w/acme/").status_code == 200


def test_the_requirement_tells_outsiders_nothing_and_leaves_keys_working(acme, outsider):
    require(acme)
    assert client_of(outsider).get("/w/acme/").status_code == 404
    assert acme.get("/workspace")["slug"] == "acme"


def test_the_operator_resets_it(person, processes):
    give_two_factor(person)
    assert "is off" in processes.run("reset-two-factor", person.email).stdout
    assert is_signed_in(try_password(person.email)[0])
    entries = AuditEntry.objects.filter(action="member.two_factor_reset").values_list("workspace__slug", "actor")
    assert set(entries) == {("acme", "The operator"), (None, "The operator")}
