from playwright.sync_api import expect

from tests.support.browser import Window, chromium, expect_live
from tests.support.receiver import is_signed
from tests.support.web_service import Answer


def test_an_admin_adds_a_webhook_watches_it_fail_and_sends_everything_again(acme, erp, server):
    with chromium() as browser:
        window = Window(browser)
        window.sign_in(acme, server)
        page = window.page
        page.goto(f"{server.url}/w/acme/settings/webhooks/")
        page.get_by_role("link", name="Signed webhook").click()
        page.get_by_label("Name", exact=True).fill("erp")
        page.get_by_label("URL").fill(erp.url)
        page.get_by_label("case.created").check()
        page.get_by_role("button", name="Add webhook").click()
        secret = page.get_by_label("Signing secret").input_value()
        page.get_by_role("link", name="I have copied it").click()
        expect_live(page)

        erp.answer = Answer(status=410)
        acme.add(title="<b>Kettle</b>")
        expect(page.locator(".webhook-state")).to_contain_text("410 Gone")
        erp.answer = Answer()
        page.get_by_role("button", name="Switch on").click()
        page.get_by_role("button", name="Send 1 failed again").click()
        page.get_by_role("link", name="Delivered case.created <b>Kettle</b>").click()

        expect(page.get_by_text("It answered 200.")).to_be_visible()
        assert window.faults == []
    assert [is_signed(request, secret) for request in erp.requests] == [True, True]
