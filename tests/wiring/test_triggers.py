def test_a_trigger_is_no_way_into_a_queue_that_was_restricted_after_its_producer_was_wired(firm, builder):
    builder.apply("agents: {feeder: {kind: worker, adds_to: [tickets]}}")
    hook = {"kind": "webhook", "run": {"agent": "feeder"}}
    builder.call("PUT", "/triggers/old", hook)

    firm.share("queues/tickets", restricted=True)

    builder.call("PUT", "/triggers/new", hook, status=403)
    builder.post("/triggers/old/secret", {}, status=403)


def test_switching_a_trigger_is_recorded_with_before_and_after(firm):
    firm.call("PUT", "/triggers/shop", {"kind": "webhook", "add": {"queue": "tickets"}})
    firm.post("/triggers/shop/off")

    [entry] = firm.get("/audit", action="trigger.turned_off")["results"]
    assert (entry["before"], entry["after"]) == ({"enabled": True}, {"enabled": False})
