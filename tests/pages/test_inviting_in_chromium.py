from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.support.asking import ask, open_desk
from tests.support.browser import Window, expect_live
from workspaces.models import ApiKey

APPROVER = "approver@elsewhere.example"


@pytest.fixture
def admin(window, acme, web):
    window.sign_in(acme, web)
    window.page.goto(f"{web.url}/w/acme/settings/")
    return window.page


@pytest.fixture
def guest(browser):
    window = Window(browser)
    yield window.page
    window.page.context.close()
    assert window.faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Settings").get_by_role("link", name=name).click()
    page.wait_for_load_state()


def test_from_an_invitation_to_an_approved_request(acme, admin, guest):
    open_tab(admin, "Teams")
    press(admin, "Add a team")
    admin.get_by_label("Name", exact=True).fill("Finance")
    press(admin, "Add the team")
    expect(admin.locator("h1")).to_have_text("Finance")
    open_desk(acme).call("PATCH", "/queues/refunds/access", {"restricted": True, "teams": {"finance": "work"}})
    request = ask(acme, title="Refund the kettle", teams=["finance"])

    open_tab(admin, "Members")
    press(admin, "Invite by email")
    admin.get_by_label("Email address").fill(APPROVER)
    admin.get_by_role("checkbox", name="Finance").check()
    press(admin, "Invite")
    link = admin.get_by_label("Invitation link", exact=True).input_value()

    guest.goto(link)
    guest.get_by_label("Your name").fill("The approver")
    guest.get_by_label("Password").fill("a kettle that leaks")
    press(guest, "Create account and join")
    guest.get_by_role("link", name="Inbox").click()
    guest.get_by_text("Refund the kettle").click()
    expect(guest.locator("h1")).to_have_text("Refund the kettle")
    expect_live(guest)
    guest.locator("[data-opens=approve]").click()
    guest.locator("#approve .primary").click()
    expect(guest.get_by_text("Nothing waits for you")).to_be_visible()

    [resumed] = acme.claim("refunder")
    assert [(each["id"], each["status"]) for each in resumed["requests"]] == [(request["id"], "approved")]
    open_tab(admin, "Audit log")
    admin.get_by_label("Person").fill(APPROVER)
    press(admin, "Filter")
    expect(admin.locator(".audit-row .name")).to_have_text(["Request answered", "Member joined"])
    assert guest.request.get(link).status == 410

    expect_live(guest)
    open_tab(admin, "Members")
    admin.get_by_role("link", name="The approver").click()
    admin.wait_for_load_state()
    press(admin, "Remove")
    press(admin, "Remove the member")
    expect(guest.locator("[data-live]")).to_have_attribute("data-live", "refused")


def test_a_key_is_copied_once_and_reloading_neither_shows_nor_repeats_it(acme, admin):
    admin.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_tab(admin, "API keys")
    press(admin, "Make a key")
    admin.get_by_label("Name", exact=True).fill("Reports")
    admin.locator("[name=scopes][value=read]").check()
    press(admin, "Make the key")
    expect(admin.get_by_label("The new key")).to_be_focused()
    press(admin, "Copy")
    expect(admin.locator("[data-copies]")).to_have_text("Copied")

    assert replace(acme, key=admin.evaluate("navigator.clipboard.readText()")).get("/queues")
    admin.reload()
    expect(admin.locator("[data-secret]")).to_have_count(0)
    assert ApiKey.objects.filter(name="Reports").count() == 1
