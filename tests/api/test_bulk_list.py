def test_a_queues_started_bulk_actions_are_listed_newest_first(acme):
    acme.apply()
    order = {"action": "cancel", "filter": {}}
    started = [acme.post("/queues/tickets/bulk", order)["id"] for _ in range(2)]
    acme.post("/queues/tickets/bulk", order | {"draft": True})

    first = acme.get("/queues/tickets/bulk", limit=1)

    assert [page["results"][0]["id"] for page in (acme.get(first["next"]), first)] == started
