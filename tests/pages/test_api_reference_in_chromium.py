from playwright.sync_api import expect


def test_the_reference_needs_no_key_loads_nothing_from_elsewhere_and_links_its_shapes(window, web):
    page, loaded = window.page, []
    page.on("request", lambda request: loaded.append(request.url))
    page.goto(f"{web.url}/api/v1/reference")

    page.get_by_text("Settle a run", exact=True).click()
    expect(page.locator("#settle_run pre").first).to_contain_text('"ending": "postpone"')
    page.locator("#settle_run").get_by_role("link", name="WakeOn").click()

    expect(page.locator("#WakeOn").get_by_role("rowheader", name="signals")).to_be_visible()
    assert [url for url in loaded if not url.startswith(web.url)] == []
