from playwright.sync_api import expect

from agents.models import Step
from core import db
from queues.models import Case
from tests.support.browser import expect_live
from tests.support.processes import Server, kill

HOSTILE = '<img src=x onerror=alert(1)><script>alert(2)</script>"{{ 7 }}'


def expect_events(page, number):
    entries = page.locator("[data-region=timeline] > li")
    expect(entries).to_have_count(number)
    assert entries.evaluate_all("entries => entries.map(entry => +entry.dataset.key)") == list(range(1, number + 1))


def titles(page):
    return page.locator(".row-title")


def test_a_timeline_grows_with_no_reload(desk, watch):
    page = watch(f"cases/{desk.add()}/")
    page.evaluate("window.sameDocument = true")
    run = desk.start()
    expect_events(page, 2)
    desk.settle(run, data={"credit": "12.50"}, note="Credited.")
    expect_events(page, 4)
    expect(page.locator("[data-region=state]")).to_contain_text("Completed")
    expect(page.locator("[data-region=data]")).to_contain_text("12.50")
    assert page.evaluate("window.sameDocument")


def test_a_timeline_catches_up_after_the_web_process_restarts(desk, watch, processes):
    first = Server(processes, "web")
    page = watch(f"cases/{desk.add()}/", first)
    run = desk.start()
    expect_events(page, 2)
    kill(first.process)
    expect_live(page, "Reconnecting")
    desk.settle(run, "handover", to="expert")
    Server(processes, "web", port=first.port)
    expect_events(page, 3)
    desk.start("expert")
    expect_events(page, 4)
    expect_live(page)


def test_a_timeline_catches_up_after_postgresql_restarts(desk, watch, cluster):
    page = watch(f"cases/{desk.add()}/")
    run = desk.start()
    expect_events(page, 2)
    cluster.stop()
    try:
        expect_live(page, "Reconnecting")
    finally:
        cluster.start()
    db.outlasting(30, Case.objects.count)
    desk.settle(run, "handover", to="expert")
    desk.start("expert")
    expect_events(page, 4)
    expect_live(page)


def test_typed_text_and_focus_survive_updates(desk, watch):
    page = watch("queues/tickets/")
    page.keyboard.press("c")
    page.keyboard.type("Half a tit")
    desk.add_many(3)
    expect(titles(page)).to_have_count(3)
    page.keyboard.type("le")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Half a title")


def test_a_selection_survives_a_change_beside_it(desk, watch):
    page = watch(f"cases/{desk.add(data={'first': 'a', 'message': 'Read me'})}/")
    page.get_by_text("Read me").select_text()
    desk.settle(desk.start(), data={"first": "b", "last": "c"})
    expect_events(page, 4)
    assert page.evaluate("String(getSelection())") == "Read me"


def test_rows_under_the_pointer_change_in_place_and_a_pill_offers_new_ones(desk, watch):
    desk.add(title="Old")
    page = watch("queues/tickets/?status=pending")
    titles(page).hover()
    desk.settle(desk.start())
    desk.add(title="New")
    expect(page.locator(".row-status")).to_have_text("Completed")
    expect(page.locator("[data-pill]")).to_have_text("1 new")
    expect(titles(page)).to_have_text(["Old"])
    page.locator("[data-pill]").click()
    expect(titles(page)).to_have_text(["New"])


def test_a_scrolled_list_stays_put_and_pages_on_from_its_last_row(desk, watch):
    cases = desk.add_many(60)
    page = watch("queues/tickets/")
    page.evaluate("scrollTo(0, 400)")
    desk.add_many(70, title="Newer")
    expect(page.locator("[data-pill]")).to_have_text("50+ new")
    expect(titles(page).first).to_have_text("Case 59")
    expect(page.get_by_role("link", name="Older")).to_have_attribute("href", f"?before={cases[10]}")
    page.evaluate("scrollTo(0, 0)")
    expect(titles(page).first).to_have_text("Newer")


def test_a_row_with_the_keyboard_focus_keeps_it(desk, watch):
    desk.add_many(2)
    page = watch("queues/tickets/")
    page.keyboard.type("jj")
    desk.start()
    desk.add()
    expect(page.locator("[data-pill]")).to_be_visible()
    expect(page.locator(".row-status").last).to_have_text("In progress")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Case 0")


def test_a_case_is_canceled_then_retried_from_its_page(desk, watch):
    page = watch(f"cases/{desk.add()}/")
    for opener, submit, status in (
        ("Cancel case", "Cancel the case", "Canceled"),
        ("Retry", "Retry the case", "Pending"),
    ):
        page.get_by_role("button", name=opener, exact=True).click()
        page.get_by_role("button", name=submit).click()
        expect(page.locator(".state-line")).to_have_text(status)


def test_script_like_text_shows_as_text(desk, watch):
    queue = watch("queues/tickets/")
    case = desk.add(title=HOSTILE, key=HOSTILE, labels=[HOSTILE], data={HOSTILE: [{HOSTILE: HOSTILE}]})
    expect(titles(queue)).to_contain_text(HOSTILE)
    page = watch(f"cases/{case}/")
    desk.add(title=HOSTILE, key=HOSTILE)
    desk.settle(desk.start(), "fail", reason=HOSTILE, data={HOSTILE: HOSTILE}, add=[{"title": HOSTILE}])
    expect_events(page, 6)
    for _ in ("pushed", "loaded"):
        expect(page.locator("[data-region=state]")).to_contain_text(HOSTILE)
        expect(page.locator("main img, main script")).to_have_count(0)
        page.reload()


def test_times_show_in_the_viewers_zone(desk, watch):
    page = watch(f"cases/{desk.add(due_at='2090-01-31T20:00:00Z')}/")
    expect(page.locator("[data-region=facts]")).to_contain_text("1 Feb 2090, 5:00")


def test_a_transcript_grows(desk, watch, model_run):
    page = watch(f"runs/{model_run}/")
    case = desk.get(f"/runs/{model_run}")["case"]
    Step.objects.create(
        workspace=desk.workspace,
        run_id=model_run,
        case_id=case,
        attempt=1,
        number=1,
        kind="reply",
        content={"text": "Thinking."},
    )
    expect(page.locator("[data-region=transcript]")).to_contain_text("Thinking.")


def test_a_page_says_when_its_viewer_has_lost_access(desk, watch):
    page = watch("")
    desk.membership.delete()
    expect_live(page, "No access. Reload the page.")
