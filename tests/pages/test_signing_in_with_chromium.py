from allauth.mfa.models import Authenticator
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, app_code, invitation_to
from tests.support.browser import expect_live
from workspaces import sign_in_links
from workspaces.models import Workspace


def test_a_link_signs_in_without_leaking_its_token(desk, window, web):
    page, token, requests = window.page, sign_in_links.issue(desk.user), []
    page.on("request", lambda request: requests.append(request))
    page.goto(f"{web.url}/sign-in/{token}/?next=/w/acme/queues/tickets/")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("h1")).to_have_text("Tickets")
    assert token not in page.evaluate("document.referrer")
    assert not [request.url for request in requests if token in request.headers.get("referer", "")]


def test_a_newcomer_joins_sets_up_two_factor_and_loses_the_socket_without_it(desk, window, web):
    Workspace.objects.update(require_two_factor=True)
    page = window.page
    page.goto(web.url + invitation_to(desk, "clerk@acme.example"))
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account and join").click()
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    page.get_by_label("Code", exact=True).fill(app_code(page.locator("[data-key]").inner_text()))
    page.get_by_role("button", name="Turn on two-factor").click()
    page.get_by_role("link", name="Continue").click()
    expect_live(page)

    Authenticator.objects.all().delete()
    expect(page.locator("[data-live]")).to_have_attribute("data-live", "refused")
