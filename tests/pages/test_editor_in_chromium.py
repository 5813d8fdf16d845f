import pytest
from playwright.sync_api import expect

from tests.support.scripted_model import call


@pytest.fixture
def page(window, desk, server, model, bank):
    model.connect(desk)
    bank.connect(desk)
    desk.post("/connections/bank/test")
    window.sign_in(desk, server)
    window.page.goto(f"{server.url}/w/acme/")
    return window.page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_agent_goes_from_new_through_a_mention_and_a_diff_to_a_roll_back(desk, page):
    page.get_by_role("link", name="New agent").click()
    page.get_by_label("Name", exact=True).fill("Billing")
    page.get_by_label("Model connection").select_option("main")
    procedure = page.get_by_label("Procedure", exact=True)
    procedure.press_sequentially("Check it.\nIf unsure, ask @e")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("Expert")
    for key in ("ArrowDown", "ArrowUp", "Enter"):
        procedure.press(key)
    expect(procedure).to_have_value("Check it.\nIf unsure, ask @expert ")
    page.get_by_label("Let it hand over to Expert").click()
    expect(page.get_by_text("which this agent may not")).to_have_count(0)
    press(page, "Add a tool")
    page.get_by_label("Tool", exact=True).select_option("bank/issue_credit")
    page.get_by_label("Needs approval").select_option("when")
    page.get_by_label("Condition", exact=True).fill("args.amount >= 200")
    press(page, "Save draft")
    press(page, "Publish")
    expect(page.locator(".procedure").get_by_role("link")).to_have_text("@Expert")
    first = desk.get("/agents/billing")
    assert first["hands_over_to"] == ["expert"]
    assert first["tools"] == [
        {"connection": "bank", "tool": "issue_credit", "approval": {"when": "args.amount >= 200"}}
    ]

    page.get_by_role("link", name="Edit", exact=True).click()
    procedure.fill("Check it.\nNever ask.")
    press(page, "Save draft")
    expect(page.locator("ins")).to_have_text("Never ask.")
    expect(page.locator("del")).to_have_text("If unsure, ask @expert")
    press(page, "Publish")
    page.get_by_role("link", name="Revision 1").click()
    page.get_by_role("link", name="compare and roll back").click()
    press(page, "Roll back to revision 1")
    expect(page.get_by_role("link", name="Revision 3")).to_contain_text("Live")
    assert desk.get("/agents/billing") == first | {"revision": 3}


def test_rules_are_added_filled_and_reordered(desk, page):
    page.get_by_role("link", name="New agent").click()
    page.get_by_label("Name", exact=True).fill("Checker")
    page.get_by_label("Kind").select_option("rules")
    press(page, "Add a rule")
    page.get_by_label("Then").select_option("fail")
    page.get_by_role("textbox", name="Reason").fill("Too large.")
    press(page, "Add a rule")
    rule = page.locator(".edit-cards > ol > li").last
    rule.get_by_label("When").fill("data.total < 5")
    rule.get_by_role("button", name="Add a field").click()
    rule.get_by_label("Field", exact=True).fill("fees")
    rule.get_by_label("Type").select_option("list")
    rule.get_by_role("button", name="Add an item").click()
    rule.get_by_label("Type").last.select_option("number")
    rule.get_by_role("textbox", name="Value").fill("1.5")
    rule.get_by_role("button", name="Move this rule up").click()
    press(page, "Save draft")
    expect(page.get_by_role("heading", name="Draft of Checker")).to_be_visible()
    assert desk.get("/agents/checker/revisions")["results"][0]["spec"]["rules"] == [
        {"when": "data.total < 5", "set": {"fees": [1.5]}, "complete": {}},
        {"fail": {"reason": "Too large."}},
    ]


def test_a_run_is_watched_until_it_waits_and_is_then_stopped(desk, page, server, model, bank):
    model.says(model.once_released(call("issue_credit", account="A-1", amount=900)))
    desk.apply("""
        queues: {disputes: {}}
        agents:
          billing: {kind: model, connection: main, consumes: [disputes], procedure: Credit it.,
                    tools: [{connection: bank, tool: issue_credit}]}
    """)
    case = desk.add("disputes")
    page.goto(f"{server.url}/w/acme/runs/{desk.wait_for(case, 'in_progress')['run']}/")
    transcript, calls = (page.locator(f"[data-region={name}]") for name in ("transcript", "calls"))
    expect(transcript).to_contain_text("briefed the model")
    expect(transcript).not_to_contain_text("replied")
    model.released.set()
    expect(transcript).to_contain_text("replied")
    expect(calls).to_contain_text("900")
    expect(calls.get_by_role("link", name="See the request")).to_be_visible()
    expect(page.locator("[data-region=facts]")).to_contain_text("Waiting")
    press(page, "Stop")
    press(page, "Stop the run")
    expect(page.locator("[data-region=facts]")).to_contain_text("Canceled")
    assert (desk.case(case)["cause"], bank.credits) == ("stopped", [])
