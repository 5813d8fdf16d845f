"""The resolver is stubbed, and the only connections made are to the test's own loopback server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from core import addresses, outbound


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


@pytest.fixture
def resolves_to(monkeypatch):
    def stub(*found):
        async def lookup(host, port):
            return list(found)

        monkeypatch.setattr(addresses, "lookup", lookup)

    return stub


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *(
            "::1",
            "::",
            "fe80::1",
            "fec0::1",
            "fd00::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
            "::10.0.0.1",
        ),
    ],
)
def test_a_name_that_resolves_to_a_private_address_is_refused(resolves_to, address):
    resolves_to(address)

    with pytest.raises(addresses.PrivateAddress):
        run(addresses.resolve("models.example", 443))


def test_only_the_public_addresses_of_a_name_are_used(resolves_to):
    resolves_to("10.0.0.1", "93.184.216.34", "2606:2800:220:1::1")

    assert run(addresses.resolve("models.example", 443)) == ["93.184.216.34", "2606:2800:220:1::1"]


def test_the_client_connects_to_the_checked_address_only_if_the_operator_allows_the_host(resolves_to, settings, model):
    resolves_to("127.0.0.1")
    url = model.url.replace("127.0.0.1", "models.example")

    async def post():
        async with outbound.client(timeout=10) as client:
            return await client.post(url, json={"model": "m"})

    settings.PRIVATE_HOSTS = ["other.example"]
    with pytest.raises(addresses.PrivateAddress):
        run(post())
    assert model.heard == []

    settings.PRIVATE_HOSTS = ["models.example"]
    assert run(post()).status_code == 200
    assert model.heard[0].headers["host"].startswith("models.example:")


@pytest.mark.parametrize(
    ("entry", "address"),
    [("db.example:8443", "10.0.0.1"), ("10.0.0.1:8443", "10.0.0.1"), ("[fd00::1]:8443", "fd00::1")],
)
def test_an_entry_with_a_port_allows_only_that_port(resolves_to, settings, entry, address):
    resolves_to(address)
    settings.PRIVATE_HOSTS = [entry]

    assert run(addresses.resolve("db.example", 8443)) == [address]
    with pytest.raises(addresses.PrivateAddress):
        run(addresses.resolve("db.example", 5432))
