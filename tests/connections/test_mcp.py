"""Against the SDK's own server."""

import asyncio
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from agents.connections.calling import known_tools, tools_of
from agents.connections.outcomes import CredentialRejected, OutcomeUnknown, ToolRefused, Unavailable, Unusable
from core import jsontext, limits
from core.jsontext import Number
from tests.connections.calls import call, run, stored
from tests.support.bank import Bank
from tests.support.database import let_pass


def listings(bank):
    return sum(message.get("method") == "tools/list" for message in bank.messages)


def test_testing_a_connection_lists_and_stores_its_tools(acme, bank):
    bank.connect(acme)
    assert known_tools(stored()) is None

    found = acme.post("/connections/bank/test")

    assert found["ok"]
    assert {tool["name"] for tool in found["tools"] if tool["read_only"]} == {"look_up_account", "list_invoices"}
    assert known_tools(stored())["issue_credit"].schema["required"] == ["account", "amount"]
    assert acme.get("/connections/bank")["tools"] == found["tools"]


@pytest.mark.parametrize("transport", [{}, {"json_response": True}, {"stateless_http": True}], ids=str)
def test_a_call_carries_its_digits_its_key_and_the_secret(acme, transport):
    with closing(Bank(**transport)) as bank:
        bank.connect(acme, secret="sk-hidden")

        assert call("issue_credit", account="007", amount=Number("10.50")) == {"receipt": "R-1"}

    assert jsontext.dumps(bank.credits) == '[{"account":"007","amount":10.50}]'
    [(_, _, headers)] = bank.calls
    assert (headers["idempotency-key"], headers["authorization"]) == ("key-1", "Bearer sk-hidden")
    assert bank.messages[-1]["params"]["_meta"] == {"casework/idempotency-key": "key-1"}


def test_concurrent_callers_share_one_listing_which_lasts_five_minutes(acme, bank):
    bank.connect(acme)

    async def together(connections):
        return await asyncio.gather(*map(tools_of, connections))

    assert all("issue_credit" in tools for tools in run(together([stored() for _ in range(20)])))
    let_pass("4m")
    run(tools_of(stored()))
    assert listings(bank) == 1

    let_pass("2m")
    run(tools_of(stored()))
    assert listings(bank) == 2


def test_one_servers_tools_are_never_kept_for_another(acme, bank):
    bank.connect(acme)
    before = stored()
    run(tools_of(before))

    bank.connect(acme, url="https://other.example/mcp")
    run(tools_of(before))

    assert known_tools(stored()) is None


def test_only_the_sdks_wrapper_is_unwrapped(acme, bank):
    @bank.mcp.tool()
    def rows() -> list[int]:
        return [1, 2]

    @bank.mcp.tool()
    def verdict() -> dict[str, str]:
        return {"result": "fine"}

    @bank.mcp.tool(structured_output=False)
    def echo(text: str):
        return text

    bank.connect(acme)

    assert (call("rows"), call("verdict"), call("echo", text="007")) == ([1, 2], {"result": "fine"}, "007")
    assert jsontext.dumps(call("echo", text="[10.50, 9007199254740993]")) == "[10.50,9007199254740993]"


def test_a_tools_error_is_a_refusal_without_the_secret(acme, bank):
    bank.connect(acme, secret="sk-hidden")
    bank.tool_error = "Account closed \0 for sk-hidden"

    with pytest.raises(ToolRefused, match=r"Account closed \ufffd for \[secret\]"):
        call("issue_credit", account="A", amount=1)
    with pytest.raises(ToolRefused, match="Unknown tool"):
        call("no_such_tool")


def test_a_tool_that_crashes_may_have_acted(acme, bank):
    @bank.mcp.tool()
    def crash() -> str:
        raise RuntimeError

    bank.connect(acme)

    with pytest.raises(OutcomeUnknown):
        call("crash")


@pytest.mark.parametrize(
    ("status", "kind"),
    [(401, CredentialRejected), (403, CredentialRejected), *((status, Unavailable) for status in (404, 429, 500, 503))],
)
def test_a_failed_handshake_is_never_an_unknown_outcome(acme, bank, status, kind):
    bank.connect(acme)
    bank.refuse_with = status

    with pytest.raises(kind):
        call("issue_credit", account="A", amount=1)
    found = acme.post("/connections/bank/test")
    assert (found["ok"], str(status) in found["detail"]) == (False, True)


def test_a_server_that_is_down_is_unavailable(acme, bank):
    bank.connect(acme)
    bank.close()

    with pytest.raises(Unavailable, match="refused the connection"):
        call("issue_credit", account="A", amount=1)


def test_a_write_that_times_out_is_unknown_and_is_not_sent_again(acme, bank):
    bank.connect(acme, timeout="3s")
    released = threading.Event()
    bank.after_write = released.wait

    with pytest.raises(OutcomeUnknown, match="no answer came within 3 s"):
        call("issue_credit", account="A", amount=1)
    released.set()

    assert len(bank.calls) == len(bank.credits) == 1


def test_a_server_that_dies_after_a_write_leaves_it_unknown(acme, bank):
    bank.connect(acme)
    bank.after_write = bank.close

    with pytest.raises(OutcomeUnknown):
        call("issue_credit", account="A", amount=1)
    assert len(bank.credits) == 1


@pytest.mark.parametrize("size", [limits.RESULT_BYTES + 1, limits.ANSWER_BYTES + 1])
def test_an_oversized_answer_is_a_success_with_a_note(acme, bank, size):
    @bank.mcp.tool(structured_output=False)
    def dump():
        return "x" * size

    bank.connect(acme)

    result = call("dump")

    assert result["truncated"]
    assert "succeeded" in result["note"]
    assert len(jsontext.encode(result)) < 20_000


def test_the_address_is_checked_again_at_each_call(acme, bank, settings):
    bank.connect(acme)
    settings.PRIVATE_HOSTS = []

    with pytest.raises(Unusable, match="CASEWORK_PRIVATE_HOSTS"):
        call("look_up_account", account="A")
    assert bank.messages == []


def test_a_secret_that_cannot_be_read_is_a_rejected_credential(acme, bank):
    bank.connect(acme, secret="sk-hidden")
    type(stored()).objects.update(sealed_secret="sealed-elsewhere")

    with pytest.raises(CredentialRejected, match="Enter the secret again"):
        call("look_up_account", account="A")


def test_calling_does_not_load_the_sdk():
    script = "import sys, django; django.setup(); import agents.connections.calling; sys.exit('mcp' in sys.modules)"

    subprocess.run([sys.executable, "-c", script], check=True)
