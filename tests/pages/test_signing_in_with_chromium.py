from playwright.sync_api import expect

from workspaces import sign_in_links


def test_a_link_signs_in_without_leaking_its_token(desk, window, web):
    page, token, requests = window.page, sign_in_links.issue(desk.user), []
    page.on("request", lambda request: requests.append(request))
    page.goto(f"{web.url}/sign-in/{token}/?next=/w/acme/queues/tickets/")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("h1")).to_have_text("Tickets")
    assert token not in page.evaluate("document.referrer")
    assert not [request.url for request in requests if token in request.headers.get("referer", "")]
