import pytest
from playwright.sync_api import expect

from casework.operating.actions.operators import remove_operator
from tests.operating.acting import OPERATOR, logged
from tests.pages.test_sockets import said_before_refusal
from tests.support.browser import PageSocket, client_of, expect_live

SECTIONS = ("Workspaces", "People", "Memberships", "Queues", "Agents", "Cases", "Audit log")


@pytest.fixture
def page(window, operator, web):
    """The window fails the test on any script error or policy violation."""
    window.sign_in(operator, web)
    window.page.on("response", lambda reply: reply.status >= 404 and window.faults.append(reply.url))
    window.page.goto(f"{web.url}/admin/")
    return window.page


def confirm(page, label, **typed):
    page.get_by_role("button", name=label, exact=True).click()
    dialog = page.get_by_role("dialog")
    for name, text in typed.items():
        dialog.get_by_label(name).fill(text)
    dialog.locator("button.primary, button.danger").click()


def test_every_section_opens_and_leads_to_its_rows(desk, page):
    desk.add(title="<script>alert(1)</script>")
    for section in SECTIONS:
        page.get_by_role("navigation", name="Operator").get_by_role("listitem").get_by_role(
            "link", name=section
        ).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(section)
        page.locator("#result_list tbody th a").first.click()
        expect(page.locator(".facts").first).to_be_visible()
    assert page.evaluate("document.fonts.load('1em \"Material Symbols Outlined\"').then(fonts => fonts.length)") == 1


def test_a_workspace_is_created_limited_suspended_and_found(page):
    page.get_by_role("link", name="New workspace").click()
    page.get_by_label("Slug").fill("north")
    page.get_by_label("Owner's email").fill("lead@north.example")
    page.get_by_role("button", name="Create the workspace").click()
    expect(page.get_by_text("Pass this link on")).to_be_visible()

    confirm(page, "Set quotas", Members="-5")
    expect(page.get_by_role("dialog").get_by_label("Members")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("dialog").get_by_label("Members").fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Members 1 of 5")).to_be_visible()
    confirm(page, "Suspend", Reason="The invoice is unpaid.")
    expect(page.locator(".state")).to_contain_text("The invoice is unpaid.")
    confirm(page, "Lift the suspension")
    expect(page.locator(".state")).to_have_count(0)

    page.get_by_role("main").get_by_role("link", name="Audit log").click()
    page.get_by_role("searchbox").fill("suspen")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("#result_list tbody th")).to_have_text(["workspace.suspension_lifted", "workspace.suspended"])


def test_the_timeline_grows_with_no_reload_until_the_right_is_taken_away(desk, operator, page, web):
    case = desk.add()
    page.goto(f"{web.url}/admin/queues/case/{case}/change/")
    expect_live(page)
    page.evaluate("window.neverReloaded = true")

    desk.settle(desk.start(), "handover", to="expert", note="Over my head")
    expect(page.locator(".log .entry")).to_have_count(3)
    expect(page.locator(".log")).to_contain_text("Over my head")
    assert page.evaluate("window.neverReloaded")
    assert page.locator("main a[href^='/w/']").count() == 0

    confirm(page, "Cancel case", Reason="Asked by phone")
    expect(page.locator(".log")).to_contain_text(OPERATOR)
    assert logged(desk) == ["case.canceled"]

    expect_live(page)
    remove_operator(email=operator.user.email)
    expect_live(page, "No access. Reload the page.")


def test_the_socket_tells_nothing_to_anyone_but_an_operator(desk, admin, operator, web):
    path = f"/admin/queues/case/{desk.add()}/change/"
    for client in (None, client_of(desk)):
        with PageSocket(web, path, client) as socket:
            assert said_before_refusal(socket) == []

    with PageSocket(web, path, admin) as socket:
        assert "added the case" in socket.update_of("timeline")["html"]
        remove_operator(email=operator.user.email)
        assert not any(message["regions"] for message in said_before_refusal(socket))
