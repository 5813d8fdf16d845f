import pytest
from playwright.sync_api import expect

from tests.support.asking import ask, open_desk
from tests.support.browser import expect_live


@pytest.fixture(autouse=True)
def _refunds(desk):
    open_desk(desk)


def state(desk, request):
    return desk.get(f"/requests/{request['id']}")


def test_requests_are_approved_by_keyboard_on_a_phone(desk, window, watch):
    window.page.set_viewport_size({"width": 375, "height": 667})
    page = watch("inbox/")
    first = ask(desk, title="First", arguments={"to": "A", "text": "\na\r\nb" + "x" * 300, "rush": True, "none": None})
    second = ask(desk, title="Second")
    expect(page.locator("[data-row-link]")).to_have_count(2)
    expect(page.locator(".nav-count")).to_have_text("2")

    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("First")
    expect_live(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for key in ("Enter", "a", "a", "Enter", "Escape", "e", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#edit")).to_be_visible()
    assert state(desk, first)["status"] == "open"
    page.keyboard.press("Control+Enter")

    expect(page.locator("h1")).to_have_text("Second")
    expect_live(page)
    page.keyboard.press("a")
    page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert [(state(desk, each)["status"], state(desk, each)["version"]) for each in (first, second)] == [
        ("approved", 1)
    ] * 2


def test_someone_elses_edit_is_announced_and_changes_nothing_on_the_screen(desk, watch):
    request = ask(desk, approvals=2)
    page = watch(f"requests/{request['id']}/")
    page.keyboard.press("a")
    page.keyboard.type("Looks right")

    edit = {"decision": "approve", "arguments": {"amount": 900}}
    desk.teammate("manager").post(f"/requests/{request['id']}/answer", edit)

    expect(page.locator(".outdated")).to_contain_text("Someone has edited this request")
    expect(page.locator("#approve textarea")).to_have_value("Looks right")
    expect(page.locator("#approve .value-number")).to_have_text("20")
    page.keyboard.press("Control+Enter")
    expect(page.locator("main > .errors")).to_contain_text("your approval was not given")
    assert state(desk, request)["status"] == "open"


def test_a_person_takes_the_next_case_and_completes_it(desk, window, web):
    case = desk.add("checks", "First claim", data={"city": "Ulm"})
    following = desk.add("checks", "Second claim")
    page = window.page
    window.sign_in(desk, web)
    page.goto(f"{web.url}/w/acme/agents/clerks/work/")

    page.keyboard.press("n")
    expect_live(page)
    with page.expect_response(lambda response: response.status == 204):
        page.get_by_label("1. Find the order.").check()
    page.get_by_label("city").fill("Bonn")
    page.get_by_label("Complete", exact=True).check()
    page.get_by_role("button", name="End and take next").click()

    expect(page.locator("main > .errors")).to_contain_text("cannot be completed yet")
    expect(page.get_by_label("1. Find the order.")).to_be_checked()
    page.get_by_label("New field").fill("receipt")
    page.get_by_label("Its value").fill("007")
    page.get_by_role("button", name="End and take next").click()

    expect(page.locator("h1")).to_have_text("Second claim")
    assert (desk.case(case)["status"], desk.case(case)["data"]) == ("completed", {"city": "Bonn", "receipt": "007"})
    desk.post(f"/cases/{following}/cancel")
    expect(page.locator(".outdated")).to_contain_text("no longer yours: it was canceled")
