"""Against a scripted server, for what the SDK's own never does."""

import pytest

from agents.connections.calling import tools_of
from agents.connections.outcomes import CredentialRejected, OutcomeUnknown, ToolRefused, Unavailable, Unusable
from core import jsontext
from core.jsontext import Number
from tests.connections.calls import call, run, stored
from tests.support.web_service import Answer

STREAM = {"Content-Type": "text/event-stream"}


def result(message, value):
    return Answer({"jsonrpc": "2.0", "id": message["id"], "result": value})


@pytest.fixture
def script(acme, service):
    """Answers the handshake, and leaves every other request to a function of its message."""

    def script(respond):
        def answer(request):
            message = jsontext.loads(request.body or b"{}")
            if message.get("method") == "initialize":
                return result(message, {"protocolVersion": "2025-06-18"})
            if request.method == "POST" and not {"id", "method"} <= message.keys():
                return Answer(status=202)
            return respond(message)

        service.answer = answer
        acme.call("PUT", "/connections/bank", {"kind": "mcp", "url": f"{service.url}/mcp"})

    return script


def calls(service):
    return sum(b"tools/call" in request.body for request in service.requests)


def test_every_page_of_tools_is_read_and_broken_entries_are_passed_over(script):
    pages = {
        None: {"tools": [{"name": "a", "inputSchema": {"properties": 7}}, "junk", {"name": 7}], "nextCursor": "2"},
        "2": {"tools": [{"name": "b", "annotations": {"readOnlyHint": "yes"}}]},
    }
    script(lambda message: result(message, pages[message["params"].get("cursor")]))

    tools = run(tools_of(stored()))

    assert [(tool.name, tool.read_only, tool.schema) for tool in tools.values()] == [
        (name, False, {"type": "object"}) for name in "ab"
    ]


def test_an_endless_list_of_tools_is_given_up(script):
    script(lambda message: result(message, {"tools": [], "nextCursor": "again"}))

    with pytest.raises(Unusable, match="too long"):
        run(tools_of(stored()))


def test_structured_numbers_keep_their_digits_there_and_back(script):
    script(lambda message: result(message, {"content": [], "structuredContent": message["params"]["arguments"]}))

    echoed = call("pay", fee=Number("10.50"), id=9007199254740993)

    assert jsontext.dumps(echoed) == '{"fee":10.50,"id":9007199254740993}'


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Answer(status=500), OutcomeUnknown),
        (Answer(status=202), OutcomeUnknown),
        (Answer(b"{broken"), OutcomeUnknown),
        (Answer(b": nothing\n\n", headers=STREAM), OutcomeUnknown),
        (Answer({"id": 2, "error": {"code": -32603, "message": "Oops"}}), OutcomeUnknown),
        (None, OutcomeUnknown),
        (Answer({"id": 2, "error": {"code": -32602, "message": "Bad amount"}}), ToolRefused),
        (Answer(status=429), Unavailable),
        (Answer(status=401), CredentialRejected),
    ],
)
def test_a_failure_of_the_call_itself_is_told_apart_and_never_retried(script, service, answer, kind):
    script(lambda message: answer)

    with pytest.raises(kind):
        call("pay")
    assert calls(service) == 1


def test_an_answer_on_a_later_stream_is_fetched_without_calling_again(script, service):
    first = b'id: e1\r\nretry: 0\r\ndata:\r\n\r\ndata: {"id": "p", "method": "ping"}\r\n\r\n'
    later = b'data: {"id": 2,\ndata: "result": {"content": [{"type": "text", "text": "Paid"}, {"type": "image"}]}}\n\n'
    script(lambda message: Answer(first if message else later, headers=STREAM))

    assert call("pay") == "Paid\n[image left out]"
    assert (calls(service), service.requests[-1].headers["last-event-id"]) == (1, "e1")
    assert service.requests[-2].body == b'{"jsonrpc":"2.0","id":"p","result":{}}'


def test_a_server_that_has_no_handshake_is_called_without_one(acme, bank):
    bank.connect(acme)
    bank.knows_handshake = False

    assert call("issue_credit", account="A", amount=1) == {"receipt": "R-1"}
    assert bank.calls[0].headers["mcp-protocol-version"] == "2026-07-28"


def test_a_missing_slash_is_forgiven(acme, bank):
    bank.connect(acme, url=f"{bank.url}/")

    assert acme.post("/connections/bank/test")["ok"]


def test_a_web_page_is_not_taken_for_a_server(acme, service):
    service.answer = Answer(b"<html>", headers={"Content-Type": "text/html"})
    acme.call("PUT", "/connections/bank", {"kind": "mcp", "url": service.url})

    assert acme.post("/connections/bank/test")["detail"].startswith("This address does not answer as an MCP server")
