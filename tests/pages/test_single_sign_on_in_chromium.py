"""Against a real OpenID provider on loopback: oidc-provider-mock, which is built on Authlib."""

import httpx2
import pytest
from allauth.socialaccount.models import SocialAccount
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, app_code, give_password, give_two_factor, invitation_to, is_signed_in
from tests.support.browser import client_of
from tests.support.processes import Processes, Server, free_port
from workspaces.models import User

CLERK = "clerk@acme.example"


def settings_for(issuer):
    given = {"ISSUER": issuer, "CLIENT_ID": "casework", "CLIENT_SECRET": "secret", "NAME": "Acme ID"}
    return {f"CASEWORK_OIDC_{name}": value for name, value in given.items()}


@pytest.fixture(scope="module")
def issuer():
    with run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture(scope="module")
def web(cluster, tmp_path_factory, issuer):
    with Processes(cluster, tmp_path_factory.mktemp("web")) as processes:
        yield Server(processes, "web", **settings_for(issuer), CASEWORK_OIDC_TRUSTED_DOMAINS="trusted.example")
        assert "Traceback" not in processes.output()


@pytest.fixture
def page(window):
    # The provider's page links to a stylesheet on the internet.
    window.page.route("https://**", lambda route: route.abort())
    return window.page


@pytest.fixture
def sign_on(page, web, issuer):
    def go_through(email, *, start="/sign-in/", button="Continue with Acme ID", server=web, **claims):
        claims = {"email": email, "email_verified": True} | claims
        httpx2.put(f"{issuer}/users/subject", json=claims, trust_env=False).raise_for_status()
        page.goto(server.url + start)
        page.get_by_role("button", name=button, exact=True).click()
        page.get_by_placeholder("sub").fill("subject")
        assert "code_challenge_method=S256" in page.url
        page.get_by_role("button", name="Authorize").click()
        page.wait_for_url(f"{server.url}/**")

    return go_through


def test_a_member_signs_on_and_stays_linked_when_their_address_changes(acme, page, web, sign_on):
    sign_on("Owner@Acme.example", start="/w/acme/process/")
    expect(page).to_have_url(f"{web.url}/w/acme/process/")
    page.context.clear_cookies()
    sign_on("renamed@acme.example")
    expect(page).to_have_url(f"{web.url}/w/acme/")
    assert User.objects.count() == 1


@pytest.mark.parametrize("verified", [False, "false", None])
def test_an_unverified_address_takes_no_account(acme, page, sign_on, verified):
    sign_on(acme.user.email, email_verified=verified)
    expect(page.locator("main")).to_contain_text("has not verified")
    assert not SocialAccount.objects.exists()


def test_the_operator_may_vouch_for_a_domain(acme, page, sign_on):
    sign_on("clerk@trusted.example", start=invitation_to(acme), email_verified=None)
    expect(page.locator("main")).to_contain_text("signed in as clerk@trusted.example")


def test_with_sign_up_closed_only_the_invited_get_in(acme, page, web, sign_on):
    link = invitation_to(acme, CLERK)
    for start in ("/sign-in/", link):
        sign_on("stranger@acme.example", start=start)
        expect(page.locator("main")).to_contain_text("has no account here")
    assert User.objects.count() == 1

    sign_on(CLERK, start=link, name="Clerk")
    page.get_by_role("button", name="Join workspace").click()
    expect(page).to_have_url(f"{web.url}/w/acme/")
    assert User.objects.get(email=CLERK).name == "Clerk"


def test_signing_on_shuts_out_whoever_took_the_address_first(outsider, page, sign_on):
    squatter = client_of()
    squatter.post(invitation_to(outsider, CLERK), {"password": PASSWORD})
    assert is_signed_in(squatter)
    sign_on(CLERK)
    expect(page.locator(".toasts")).to_contain_text("now confirmed")
    assert not is_signed_in(squatter)


def test_the_second_factor_is_still_asked_for(acme, page, web, sign_on):
    give_two_factor(acme.user)
    sign_on(acme.user.email)
    expect(page.locator("h1")).to_have_text("Enter your code")
    assert page.request.get(f"{web.url}/w/acme/", max_redirects=0).status == 302
    page.get_by_label("Code").fill(app_code())
    page.get_by_role("button", name="Sign in").click()
    expect(page).to_have_url(f"{web.url}/w/acme/")


def test_a_person_links_a_sign_on_and_cannot_unlink_their_last_way_in(acme, window, page, web, sign_on):
    window.sign_in(acme, web)
    sign_on("private@elsewhere.example", start="/account/", button="Link", email_verified=False)
    expect(page.locator("main")).to_contain_text("Linked to private@elsewhere.example")
    page.get_by_role("button", name="Unlink").click()
    expect(page.locator(".toasts")).to_contain_text("Set a password first")

    page.context.clear_cookies()
    sign_on("private@elsewhere.example", email_verified=False)
    page.goto(f"{web.url}/password/")
    for label in ("New password", "New password again"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Save password").click()
    page.get_by_role("button", name="Unlink").click()
    expect(page.locator("main")).to_contain_text("Not linked")


def test_an_old_session_gives_its_password_to_link_or_unlink(acme, window, page, web, sign_on):
    def confirm():
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Confirm").click()

    give_password(acme.user)
    for linking in (True, False):
        window.sign_in(acme, web)
        if linking:
            sign_on(CLERK, start="/account/", button="Link")
        else:
            page.goto(f"{web.url}/account/")
            page.get_by_role("button", name="Unlink").click()
        expect(page.locator("h1")).to_have_text("Confirm it is you")
        assert SocialAccount.objects.exists() != linking
        confirm()
        expect(page.locator("main")).to_contain_text(f"Linked to {CLERK}" if linking else "Not linked")


def test_a_canceled_or_forged_return_signs_nobody_in(page, web):
    page.goto(f"{web.url}/sign-in/")
    page.get_by_role("button", name="Continue with Acme ID").click()
    page.get_by_role("button", name="Deny").click()
    expect(page.locator("h1")).to_have_text("Single sign-on stopped")
    assert page.goto(f"{web.url}/sign-on/oidc/callback/?code=made-up&state=made-up").status == 401


def test_open_sign_up_admits_anyone_and_another_issuer_inherits_no_links(acme, page, sign_on, processes, issuer):
    sign_on(acme.user.email)
    page.context.clear_cookies()
    other = settings_for(issuer.replace("localhost", "127.0.0.1"))
    sign_on(CLERK, server=Server(processes, "web", CASEWORK_SIGN_UP="open", **other))
    expect(page.locator("main")).to_contain_text(f"Ask an admin to invite {CLERK}")


def test_a_provider_that_is_down_is_reported(page, processes):
    server = Server(processes, "web", **settings_for(f"http://127.0.0.1:{free_port()}"))
    page.goto(f"{server.url}/sign-in/")
    page.get_by_role("button", name="Continue with Acme ID").click()
    expect(page.locator("main")).to_contain_text("did not finish")
    assert "Single sign-on failed" in processes.output()
