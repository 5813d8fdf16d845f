import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from casework.oversight.alerting import alert_pass
from casework.oversight.bulk_work import bulk_pass
from queues import counts
from queues.tallies import counting
from tests.support.browser import expect_live
from tests.support.database import let_pass


def rows(page):
    return page.locator("[data-region=cases] > li")


def test_a_selection_is_made_by_keyboard_survives_updates_and_is_acted_on(desk, watch):
    desk.add_many(5)
    page = watch("queues/tickets/")
    for key in "jxjjx":
        page.keyboard.press(key)
    desk.add(title="Newcomer")
    expect(page.locator("[data-pill]")).to_have_text("1 new")

    page.keyboard.press("b")
    expect(page.locator("#bulk h2")).to_have_text("Act on 2 selected")
    page.get_by_label("Action", exact=True).select_option("fail")
    page.get_by_role("button", name="Count the cases").click()
    expect(page.locator("#bulk .errors")).to_contain_text("needs")
    page.locator("#bulk").get_by_label("Reason").fill("Spam")
    page.get_by_role("button", name="Count the cases").click()
    expect(page.locator(".state")).to_contain_text("This will touch 2 cases")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator(".state")).to_contain_text("0 of 2")
    bulk_pass()

    expect(page.locator(".state")).to_contain_text("2 changed")
    assert [case["title"] for case in desk.get("/queues/tickets/cases", "failed")["results"]] == ["Case 4", "Case 2"]


def test_a_selection_that_leaves_the_list_does_not_become_all_that_match(desk, watch):
    case = desk.add()
    page = watch("queues/tickets/?status=pending")
    page.locator(".row-select").check()
    desk.post(f"/cases/{case}/cancel")
    desk.add(title="Newcomer")
    page.locator("[data-pill]").click()
    expect(page.locator(".row-select:checked")).to_have_count(0)

    page.get_by_role("button", name="Act on 1 selected").click()
    page.get_by_role("button", name="Count the cases").click()

    expect(page.locator("#bulk .errors")).to_contain_text("select again")


def test_a_filter_becomes_a_view(desk, watch):
    desk.add_many(9)
    page = watch("queues/tickets/")

    page.keyboard.press("f")
    dialog = page.locator("#filter")
    dialog.locator("[name=field]").fill("n")
    dialog.locator("[name=test]").select_option("min")
    dialog.locator("[name=value]").fill("7")
    page.get_by_role("button", name="Show the cases").click()
    expect(rows(page)).to_have_count(2)
    page.get_by_role("button", name="Save as a view").click()
    page.locator("#save_view").get_by_label("Name").fill("Large")
    page.keyboard.press("Enter")

    expect(page.locator(".chip[aria-current]")).to_have_text("Large")
    expect_live(page)
    desk.add(data={"n": 100})
    desk.add(data={"n": 0})
    page.mouse.move(0, 0)
    expect(rows(page)).to_have_count(3)


def test_a_group_of_failures_is_assigned_and_retried(desk, watch):
    for number in range(3):
        desk.end_one("fail", reason=f'No "account"\n<{number}>')
    page = watch("failures/")

    page.get_by_role("button", name="Assign").first.click()
    page.locator("#assign-to").select_option(desk.user.email)
    page.locator("#assign").get_by_role("button", name="Assign").click()
    expect(page.locator("[data-region=groups]")).to_contain_text(desk.user.email)
    page.get_by_role("button", name="Retry").click()

    expect(page.locator(".state")).to_contain_text("This will touch 3 cases")


def test_a_comment_completes_a_mention_and_is_not_wiped_by_an_update(desk, watch):
    desk.teammate("operator", "first.last")
    page = watch(f"cases/{desk.add()}/")

    page.keyboard.press("m")
    page.keyboard.type("Look, @first.l")
    page.keyboard.press("Enter")
    desk.start()
    expect(page.locator(".starts-run")).to_have_count(1)
    page.keyboard.press("Control+Enter")

    expect(page.locator(".log")).to_contain_text("commented, for first.last@acme.example")


def test_the_dashboard_the_map_and_alerts_follow_the_work(desk, watch):
    page = watch("dashboard/?period=1h")
    desk.add_many(3, "follow-ups")
    counting.fold()
    expect(page.locator(".figures dd").first).to_have_text("3")
    assert page.locator("path.ink-arrived").bounding_box()["height"] > 100

    page = watch("map/")
    let_pass("10m")
    expect(page.locator(".node-bottleneck")).to_contain_text("Follow Ups")

    page = watch("alerts/")
    counts.fold()
    alert_pass()
    expect(page.locator("[data-region=alerts]")).to_contain_text("No consumer: Follow Ups")


def serious_faults(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    return {each["id"]: each["nodes"][0]["html"][:150] for each in found if each["impact"] in ("serious", "critical")}


def test_axe_finds_faults_that_are_planted(watch):
    page = watch("alerts/")

    page.evaluate("""() => {
        document.querySelector("main").append(document.createElement("button"));
        document.querySelector("h1").style.color = "#eee";
    }""")

    assert serious_faults(page).keys() == {"button-name", "color-contrast"}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_serious_fault(desk, window, web, scheme):
    desk.end_one("fail", reason="No")
    case = desk.add(data={"amount": 5}, labels=["eu"], due_at="1m", priority="high")
    desk.settle(desk.start(), "handover", to="expert", data={"amount": 6}, add=[{"title": "Child"}])
    bulk = desk.post("/queues/tickets/bulk", {"action": "retry", "filter": {}, "draft": True})["id"]
    let_pass("10m")
    for duty in (counts.fold, counting.fold, alert_pass):
        duty()
    window.sign_in(desk, web)
    page, faults = window.page, []
    page.emulate_media(color_scheme=scheme)
    paths = [
        "",
        "dashboard/",
        "map/",
        "failures/",
        "runs/",
        "alerts/",
        "inbox/",
        f"bulk/{bulk}/",
        f"lineage/?case={case}",
    ]
    paths += [f"cases/{case}/", f"cases/{case}/edit/", "queues/tickets/?label=eu", "queues/tickets/#bulk"]

    for path in paths:
        page.goto(f"{web.url}/w/acme/{path}")
        faults += [(path, *fault) for fault in serious_faults(page).items()]

    assert faults == []
