from playwright.sync_api import expect


def test_an_http_service_and_its_operation_are_written_without_json(acme, web, window):
    page = window.page
    window.sign_in(acme, web)
    page.goto(f"{web.url}/w/acme/connections/")

    page.get_by_role("link", name="HTTP service").click()
    page.get_by_label("Slug").fill("erp")
    page.get_by_label("Base address").fill("https://erp.example")
    page.get_by_label("Send the secret").select_option("header")
    page.get_by_label("Header", exact=True).fill("X-Key")
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Add an operation").click()
    page.get_by_label("Name").fill("find")
    page.get_by_label("Path").fill("/accounts")
    page.get_by_role("button", name="Add a parameter").click()
    page.keyboard.type("account")
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_text("Takes account")).to_be_visible()
    assert acme.get("/connections/erp")["header"] == "X-Key"
