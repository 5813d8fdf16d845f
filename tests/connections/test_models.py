from decimal import Decimal

import pytest

from agents.connections.prices import has_price, stated_cost
from tests.connections.calls import stored
from tests.support.scripted_model import HttpReply


def test_stated_prices_give_an_exact_cost(acme, model):
    model.connect(acme, prices={"input": 0.1, "output": 15})

    assert has_price(stored("main"))
    assert stated_cost(stored("main"), 3, 100) == Decimal("0.0015003")


def test_only_a_listed_model_has_a_price_that_nobody_stated(acme, model):
    model.connect(acme)
    assert (has_price(stored("main")), stated_cost(stored("main"), 1, 1)) == (False, None)

    model.connect(acme, provider="openai", model="gpt-4o", secret="sk-hidden")
    assert has_price(stored("main"))


@pytest.mark.parametrize(
    ("provider", "path", "header"),
    [("openai", "/v1/chat/completions", "authorization"), ("anthropic", "/v1/messages", "x-api-key")],
)
def test_testing_a_model_makes_one_small_request(acme, model, provider, path, header):
    model.connect(acme, provider=provider, secret="sk-hidden")
    model.says("OK")

    assert acme.post("/connections/main/test")["ok"]
    [heard] = model.heard
    assert (heard.path, heard.headers[header].endswith("sk-hidden")) == (path, True)


def test_a_refused_key_is_explained_and_not_shown(acme, model):
    model.connect(acme, secret="sk-hidden")
    model.says(HttpReply(401, {"error": "Bad key sk-hidden"}))

    found = acme.post("/connections/main/test")

    assert (found["ok"], "Bad key [secret]" in found["detail"]) == (False, True)
