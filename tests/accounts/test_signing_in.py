import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.cache import cache
from django.db import connection

from casework.console.accounts.models import CacheEntry
from tests.notices.test_mail import post  # noqa: F401
from tests.support.accounts import NEW_PASSWORD, OTHER_PASSWORD, PASSWORD, is_signed_in, link_for, path_in, try_password
from tests.support.browser import client_of, words
from tests.support.database import let_pass
from tests.support.processes import free_port


def test_a_password_signs_in_whatever_the_case_of_the_email(person):
    reply = client_of().post("/sign-in/", {"login": "Owner@Acme.example", "password": PASSWORD}, follow=True)
    assert reply.redirect_chain[-1][0] == "/w/acme/"


def test_a_wrong_password_keeps_the_email(person):
    _, reply = try_password(person.email, "wrong")
    assert "do not match" in words(reply)
    assert 'value="owner@acme.example"' in reply.text


def test_an_account_that_is_turned_off_says_so(person):
    person.is_active = False
    person.save()
    client, reply = try_password(person.email)
    assert "turned off" in words(reply)
    assert not is_signed_in(client)


def test_five_wrong_passwords_from_anywhere_close_an_account_for_a_while(person):
    for attempt in range(5):
        try_password(person.email, "wrong", REMOTE_ADDR=f"192.0.2.{attempt}")
    client, reply = try_password(person.email)
    assert "Too many failed attempts" in words(reply)
    assert not is_signed_in(client)
    let_pass("6m")
    assert is_signed_in(try_password(person.email)[0])


def test_one_address_cannot_try_account_after_account(person):
    for attempt in range(30):
        client_of().post(
            "/sign-in/",
            {"login": f"{attempt}@acme.example", "password": "wrong"},
            HTTP_X_FORWARDED_FOR=f"192.0.2.{attempt}",
        )
    assert not is_signed_in(try_password(person.email)[0])
    assert is_signed_in(try_password(person.email, REMOTE_ADDR="192.0.2.200")[0])


def test_only_one_caller_takes_an_expired_lock():
    def take(_):
        try:
            return cache.add("lock", True, 60)
        finally:
            connection.close()

    cache.set("lock", True, 60)
    let_pass("2m")
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(take, range(8))) == 1


def test_old_counts_are_cleared_and_live_ones_never():
    cache.set("old", 1, 60)
    cache.set("live", 2, 600)
    let_pass("2m")
    cache.set_many(dict.fromkeys(map(str, range(400)), 0), 600)
    assert (cache.get("live"), CacheEntry.objects.count()) == (2, 401)


def test_only_a_post_signs_out(acme):
    client = client_of(acme)
    assert client.get("/sign-out/").status_code == 405
    assert is_signed_in(client)
    client.post("/sign-out/")
    assert not is_signed_in(client)


def test_a_mail_scanner_does_not_use_a_link_up(acme):
    client, link = client_of(), link_for(acme.user)
    assert client.head(link).status_code == client.get(link).status_code == 200
    assert not is_signed_in(client)
    assert client.post(f"{link}?next=/w/acme/process/").url == "/w/acme/process/"
    assert is_signed_in(client)


def test_a_link_works_once(acme):
    link, late = link_for(acme.user), client_of()
    client_of().post(link)
    assert late.post(link).status_code == 410
    assert not is_signed_in(late)


@pytest.mark.parametrize(
    "target", ["https://other.example/", "//other.example", "javascript:alert(1)", "//localhost:1"]
)
def test_signing_in_leads_to_no_other_site(person, target):
    link = link_for(person)
    assert target not in client_of().get(link, {"next": target}).text
    assert client_of().post(link, {"next": target}).url == "/"
    assert client_of().post("/sign-in/", {"login": person.email, "password": PASSWORD, "next": target}).url == "/"


def test_a_form_without_its_token_changes_nothing(acme):
    client = client_of(enforce_csrf_checks=True)
    reply = client.post(link_for(acme.user))
    assert (reply.status_code, is_signed_in(client)) == (403, False)
    assert "Form expired" in words(reply)


def test_someone_without_a_password_sets_one_and_stays_signed_in_only_there(acme):
    here, elsewhere = client_of(acme), client_of(acme)
    assert here.post("/password/", NEW_PASSWORD).status_code == 302
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)
    assert is_signed_in(try_password(acme.user.email, OTHER_PASSWORD)[0])


def test_changing_a_password_needs_the_old_one_and_a_good_new_one(person):
    client, _ = try_password(person.email)
    assert client.post("/password/", NEW_PASSWORD).status_code == 200
    short = {"oldpassword": PASSWORD, "password1": "too short", "password2": "too short"}
    assert "too short" in words(client.post("/password/", short))
    assert client.post("/password/", NEW_PASSWORD | {"oldpassword": PASSWORD}).status_code == 302


@pytest.mark.parametrize(("later", "status"), [("1m", 302), ("1h", 200)])
def test_a_link_stands_in_for_a_forgotten_password_for_a_while(person, later, status):
    client = client_of()
    client.post(link_for(person))
    let_pass(later)
    assert client.post("/password/", NEW_PASSWORD).status_code == status


def test_a_password_is_reset_by_email_once_and_only_by_the_post(person, outsider, mailbox):
    elsewhere, _ = try_password(person.email)
    client_of().post("/password/reset/", {"email": "Owner@acme.example"})
    link, scanner = path_in(mailbox[0]), client_of(outsider)
    assert scanner.head(link, follow=True).status_code == scanner.get(link, follow=True).status_code == 200
    assert is_signed_in(scanner)
    assert is_signed_in(elsewhere)

    client = client_of()
    assert "Your password is saved" in words(client.post(client.get(link).url, NEW_PASSWORD, follow=True))
    assert not is_signed_in(elsewhere)
    assert "no longer works" in words(client.get(link))
    assert is_signed_in(try_password(person.email, OTHER_PASSWORD)[0])


def test_a_reset_arrives_through_a_real_mail_server(person, post):  # noqa: F811
    client = client_of()
    client.post("/password/reset/", {"email": person.email})

    [mail] = post.mails
    link = re.search(r"https?://[^/\s]+(\S+)", mail.get_content())[1]
    client.post(client.get(link).url, NEW_PASSWORD)
    assert (mail["To"], is_signed_in(try_password(person.email, OTHER_PASSWORD)[0])) == (person.email, True)


def test_a_reset_does_not_tell_who_has_an_account_or_flood_a_mailbox(person, mailbox):
    known, unknown = (client_of().post("/password/reset/", {"email": to}) for to in (person.email, "no@acme.example"))
    assert known.url == unknown.url
    assert "/password/reset/" not in mailbox[1].body
    statuses = [client_of().post("/password/reset/", {"email": person.email}).status_code for _ in range(5)]
    assert statuses == [302, 302, 302, 302, 429]


def test_a_reset_link_that_names_nobody_is_dead(mailbox):
    assert "no longer works" in words(client_of().get(f"/password/reset/{'0' * 32}-abc-def/"))


def test_without_a_mail_server_the_reset_page_says_what_to_do(person, mailoutbox):
    assert "casework sign-in-link" in words(client_of().post("/password/reset/", {"email": person.email}))
    assert mailoutbox == []


def test_a_mail_server_that_is_down_is_reported(person, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    assert "could not be sent" in words(client_of().post("/password/reset/", {"email": person.email}))


def test_a_person_changes_their_name(acme):
    client = client_of(acme)
    assert client.post("/account/", {"name": "a\0b"}).status_code == 400
    assert 'value="&lt;Night shift&gt;"' in client.post("/account/", {"name": "<Night shift>"}, follow=True).text
